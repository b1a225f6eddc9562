// How times, verdicts and log entries are put into words.

let timeZone;
export const useTimeZone = (zone) => (timeZone = zone ?? undefined);

const format = (wall, options) =>
  new Date(wall * 1000).toLocaleString([], { timeZone, ...options });
export const day = (wall) => format(wall, { dateStyle: "medium" });

export function when(wall) {
  const clock = format(wall, {
    hour: "2-digit",
    minute: "2-digit",
    second: "2-digit",
    hourCycle: "h23",
  });
  return day(wall) === day(Date.now() / 1000) ? clock : `${day(wall)}, ${clock}`;
}

/** As a datetime-local input holds it. */
export const typedTime = (wall) =>
  wall
    ? new Date(wall * 1000).toLocaleString("sv", { timeZone }).slice(0, 16).replace(" ", "T")
    : "";

export function ago(wall) {
  if (wall == null) return "never";
  const seconds = Date.now() / 1000 - wall;
  const [size, unit] =
    [
      [86400, "day"],
      [3600, "hour"],
      [60, "minute"],
    ].find(([size]) => seconds >= size) ?? [];
  return unit
    ? new Intl.RelativeTimeFormat("en").format(-Math.floor(seconds / size), unit)
    : "just now";
}

export const capital = (text) =>
  text.startsWith("gaitgate") ? text : text.charAt(0).toUpperCase() + text.slice(1);
export const spelt = (name) => capital(name.replaceAll("_", " "));
export const count = (number, noun) =>
  `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;

export const VERDICT_TONES = { legitimate: "good", counterfeit: "bad", undecided: "warn" };
export const ENROLMENTS = {
  good: ["good", "Enrolled"],
  short: ["warn", "Short enrolment"],
  outdated: ["warn", "Must enrol again"],
  none: ["plain", "Not enrolled"],
};
export const KINDS = {
  unlocked: ["good", "Unlocked"],
  already_open: ["good", "Already open"],
  kept_shut: ["warn", "Kept shut"],
  confirmed: ["plain", "Lock confirmed"],
  alert: ["bad", "Alert"],
  acknowledged: ["plain", "Acknowledged"],
  admin: ["plain", "Change"],
  erased: ["plain", "Erased"],
  tampered: ["bad", "Tampering"],
};

/** The tone and the name of a log entry. */
export function kindOf(entry) {
  const [tone, name] = KINDS[entry.kind] ?? ["plain", spelt(entry.kind)];
  return [entry.detail.verdict === "counterfeit" ? "bad" : tone, name];
}

export const walkOf = (template) =>
  (template.source === "confirmed" ? "Learnt at a gate" : "Enrolment") +
  (template.label && `: ${template.label}`) +
  (template.counts ? "" : " (of another model, and not in use)");
