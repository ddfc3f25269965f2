import "./inbox.css";
import { effect } from "@preact/signals";
import type { ApprovalItem, OtherItem } from "../../src/http/page/waiting.js";
import { connection, isLive, pushed } from "../state.js";
import { Button } from "../ui/actions.js";
import type { Screen } from "../ui/screen.js";
import { dotted } from "../words.js";
import { ApprovalCard } from "./approval-card.js";
import { type Card, cards, clearFinished, waitingCards } from "./cards.js";
import { DeadlockCard } from "./deadlock-card.js";
import { ItemCard } from "./item-card.js";
import { SoundSwitch } from "./sound.js";

const waitingCount = () => waitingCards.value.length;

effect(() => {
  const isCutOff = connection.value === "lost" || connection.value === "displaced";
  const parts = isLive()
    ? [pushed.headline.value?.latched && "Stopped", pushed.site.value?.robot]
    : [isCutOff && "No connection"];
  const count = isLive() && waitingCount() > 0 ? `(${waitingCount()}) ` : "";
  document.title = count + dotted(...parts, "Interlock");
});

function viewOf(card: Card) {
  const { kind } = card.item.peek();
  if (kind === "approval") return <ApprovalCard key={card.id} card={card as Card<ApprovalItem>} />;
  const View = kind === "deadlock" ? DeadlockCard : ItemCard;
  return <View key={card.id} card={card as Card<OtherItem>} />;
}

function Inbox() {
  const count = waitingCount();
  const clear = () => {
    clearFinished();
    document.getElementById("inbox")?.focus();
  };
  return (
    <>
      <div class="toolbar">
        <h2 id="inbox-title">{count === 0 ? "Nothing waits" : `${count} waiting`}</h2>
        {cards.value.length > count && (
          <Button id="clear" class="quiet" onPress={clear}>
            Clear finished
          </Button>
        )}
        <SoundSwitch />
      </div>
      <div id="inbox-scroll">
        {cards.value.map(viewOf)}
        {cards.value.length === 0 && (
          <p class="empty">Requests and questions appear here as they arrive.</p>
        )}
      </div>
    </>
  );
}

export const inbox: Screen = {
  id: "inbox",
  title: "Inbox",
  icon: "M3 11l2-7h10l2 7v5H3zm0 0h4l1 2h4l1-2h4",
  Panel: Inbox,
  withMap: true,
  badge: waitingCount,
};
