import "./missions.css";
import { useLayoutEffect } from "preact/hooks";
import type { MissionListing } from "../../../src/protocol/mission.js";
import { useLoaded } from "../../api.js";
import { pushed } from "../../state.js";
import { Button, Needs } from "../../ui/actions.js";
import { Row } from "../../ui/rows.js";
import type { Screen } from "../../ui/screen.js";
import { dotted, timeOf } from "../../words.js";
import { Charging } from "./charging.js";
import { NamedMissions } from "./named.js";
import { openedReport, openReport } from "./opened.js";
import { Queue } from "./queue.js";
import { Report } from "./report.js";
import { activeRuns, StateTag, titleOf, UnderWay } from "./under-way.js";

function reportRow(listing: MissionListing) {
  const { id, askedAt, reason } = listing;
  return (
    <Row key={id} title={titleOf(listing)} detail={dotted(timeOf(askedAt), reason)}>
      <StateTag mission={listing} />
      <Button class="quiet" label={`Open ${titleOf(listing)}`} onPress={() => openReport(id)}>
        Open
      </Button>
    </Row>
  );
}

function Missions() {
  const listings = useLoaded<MissionListing[]>("missions", "/missions") ?? [];
  const opened = openedReport.value;
  useLayoutEffect(() => {
    const section = document.getElementById("missions");
    section?.scrollTo(0, 0);
    if (opened) section?.focus();
  }, [opened]);
  if (opened) {
    return <Report key={opened} id={opened} listing={listings.find(({ id }) => id === opened)} />;
  }
  return (
    <>
      <h2>Now</h2>
      <UnderWay listings={listings} />
      <Needs least="operator" label="The queue and named missions">
        <Queue />
        <NamedMissions />
        <Charging />
      </Needs>
      <h2>Reports</h2>
      <ul id="reports" class="rows">
        {listings.filter(({ endedAt }) => endedAt).map(reportRow)}
      </ul>
    </>
  );
}

export const missions: Screen = {
  id: "missions",
  title: "Missions",
  icon: "M5 17V3m0 1h11l-3 3.5 3 3.5H5",
  Panel: Missions,
  withMap: true,
  badge() {
    const { queueLength = 0, paused } = pushed.missions.value ?? {};
    return activeRuns.value.length + queueLength + Number(!!paused);
  },
};
