// The gates, who is coming, and what was decided.

import { api, path } from "../api.js";
import { h } from "../dom.js";
import { ask, badge, icon, list, pill, plot, toast } from "../widgets.js";
import { capital, kindOf, spelt, VERDICT_TONES, when } from "../words.js";
import { alertsCard } from "./alerts.js";
import { adminButton, building, card, residentLink } from "./state.js";

const LOCKS = {
  locked: ["plain", "locked", "Locked"],
  unlocked: ["good", "unlocked", "Unlocked"],
  jammed: ["bad", "alert", "Jammed"],
  unknown: ["warn", "locked", "No word from the lock yet"],
};

const openByHand = (gate) =>
  ask({
    title: `Open ${gate}?`,
    body: "It unlocks at once, for whoever is there. The audit log will name you.",
    verb: "Open the gate",
    async act() {
      const decision = await api("POST", path`/gates/${gate}/open`);
      if (decision.outcome === "kept_shut")
        throw new Error(`the gate stays shut: ${decision.reason}`);
      toast(`The unlock was sent to ${gate}`);
    },
  });

const setLockdown = (on) =>
  ask({
    title: on ? "Lock the building down?" : "End the lockdown?",
    body: on
      ? "No gate opens for any resident, by walk or by PIN, until you end it."
      : "Residents can pass again.",
    verb: on ? "Lock down" : "End lockdown",
    danger: on,
    act: () => api("PUT", "/lockdown", { on }),
  });

function approach({ resident, at_gate, reason, trace, verdict }) {
  const whose = verdict === "counterfeit" ? "'s phone" : "";
  const where = `${whose} is ${at_gate ? "at the gate" : "approaching"}`;
  return h(
    "div.line",
    h("div.grow", h("p", residentLink(resident), where), h("p.soft", capital(reason))),
    plot(trace, VERDICT_TONES[verdict]),
  );
}

function gateCard(gate) {
  const [tone, picture, state] =
    gate.lock_online === false ? ["bad", "alert", "The lock is offline"] : LOCKS[gate.lock];
  return h(
    "section.card.stack.gate",
    { "data-key": gate.name },
    h(
      "div.line",
      badge(tone, picture),
      h("div.grow", h("h2", spelt(gate.name)), h("p.soft", state)),
      adminButton("", "Open", () => openByHand(gate.name)),
    ),
    h(
      "div.row",
      gate.listening
        ? pill("good", "Scanner listening", "radio")
        : pill("bad", "Scanner deaf", "radio"),
      gate.door_open != null &&
        (gate.door_open ? pill("warn", "Door open", "door") : pill("plain", "Door shut", "door")),
      gate.camera != null &&
        pill(
          { watching: "good", starting: "warn", failed: "bad" }[gate.camera],
          `Camera ${gate.camera}`,
          "camera",
        ),
    ),
    gate.camera_problem && h("p.soft", `Camera: ${gate.camera_problem}.`),
    h(
      "div.approaches",
      gate.approaching.length
        ? gate.approaching.map(approach)
        : h("p.soft", "Nobody is approaching."),
    ),
  );
}

function decisionItem(entry) {
  const [tone, outcome] = kindOf(entry);
  return h(
    "li.line.decision",
    badge(
      tone,
      entry.kind === "kept_shut" ? "locked" : entry.detail.way === "walk" ? "walk" : "key",
    ),
    h(
      "div.grow",
      h(
        "p",
        h("strong", outcome),
        ` at ${entry.gate} · `,
        residentLink(entry.resident) ?? entry.actor,
      ),
      h("p.soft", capital(entry.text)),
    ),
    plot(entry.detail.trace, tone),
    h("time.soft", when(entry.wall)),
  );
}

export function livePage() {
  if (!building.gates.length) return [];
  const lockdown = adminButton(
    building.lockdown ? "primary" : "danger",
    [icon("shield"), building.lockdown ? "End lockdown" : "Lock down"],
    () => setLockdown(!building.lockdown),
  );
  const decisions = list(building.decisions.map(decisionItem), "Nobody has come to a gate yet.");
  return [
    h("div.row.apart", h("h1", "Gates"), lockdown),
    h("div.gates", building.gates.map(gateCard)),
    h(
      "div.columns",
      card("Decisions", h("a", { href: "#log" }, "Audit log"), decisions),
      alertsCard(),
    ),
  ];
}
