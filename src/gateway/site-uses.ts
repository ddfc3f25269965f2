import type { Roles } from "../identity/roles.js";
import type { Grants } from "./grants.js";
import type { MissionLog } from "./missions/mission-log.js";
import type { NamedMissions } from "./missions/named-missions.js";
import type { UseFinder } from "./site.js";

interface Parts {
  roles: Pick<Roles, "list">;
  grants: Pick<Grants, "list">;
  named: Pick<NamedMissions, "definitions">;
  missionLog: Pick<MissionLog, "resumableWithin">;
}

function stringsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value ? Object.values(value).flatMap(stringsIn) : [];
}

/** In words, the definitions that have `name` as a value, or as a string in a mission's source. */
export function referringTo(name: string, noun: string, definitions: [string, object][]): string[] {
  const spellings = [JSON.stringify(name), `'${name}'`, `\`${name}\``];
  const refers = (text: string) => text === name || spellings.some((one) => text.includes(one));
  return definitions
    .filter(([, definition]) => stringsIn(definition).some(refers))
    .map(([title]) => `the ${noun} "${title}"`);
}

/** The rights and missions that refer to a place or a zone. A charger is always a configured place. */
export function usesInGateway({ roles, grants, named, missionLog }: Parts): UseFinder {
  return (kind, name) => {
    const missions = referringTo(name, "mission", named.definitions());
    if (kind === "places") return missions;
    const granted = grants.list().filter(({ zone }) => zone === name);
    const confined = roles.list().filter(({ scope }) => scope.zone === name);
    return [
      ...granted.map(({ agent }) => `${agent}'s grant`),
      ...confined.map(({ id }) => `${id}'s role`),
      ...missions,
      // A mission keeps its grant's zone for a resume, even after that grant has ended.
      ...missionLog.resumableWithin(name).map((id) => `the resumable mission ${id}`),
    ];
  };
}
