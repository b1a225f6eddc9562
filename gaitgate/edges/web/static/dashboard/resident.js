// One resident: permissions, phones, enrolled walks and data.

import { api, path, save } from "../api.js";
import { fill, h } from "../dom.js";
import { ask, copyable, field, icon, list, pill, toast } from "../widgets.js";
import { ago, capital, count, day, ENROLMENTS, spelt, typedTime, walkOf, when } from "../words.js";
import { adminButton, card, session } from "./state.js";

const now = () => Date.now() / 1000;

export function residentPills({ revoked, enrolment, permissions }) {
  const ends =
    permissions.length > 0 && Math.max(...permissions.map(({ expires }) => expires ?? Infinity));
  return [
    revoked ? pill("bad", "Revoked") : pill(...ENROLMENTS[enrolment]),
    Number.isFinite(ends) &&
      (ends > now() ? pill("plain", `Guest until ${day(ends - 1)}`) : pill("warn", "Expired")),
  ];
}

export const phonePills = (phone) => [
  phone.stolen && pill("bad", "Phone stolen"),
  phone.revoked && pill("bad", "Phone revoked"),
  phone.damaged && pill("bad", "Damaged: remove it"),
  phone.suspended && pill("warn", "Suspended"),
  phone.pairing.pin_locked_until > now() && pill("warn", "PIN locked"),
  phone.pairing.invited_until > now() && pill("plain", "Invited"),
];

export const termFields = ({ hours, starts, expires }) => [
  field(
    "Hours",
    { name: "hours", value: hours, placeholder: "always" },
    "Such as mon-fri 08:00-18:00; sat 10:00-14:00",
  ),
  h(
    "div.pair",
    field("From", { name: "starts", type: "datetime-local", value: typedTime(starts) }),
    field("Until (for a guest)", {
      name: "expires",
      type: "datetime-local",
      value: typedTime(expires),
    }),
  ),
];

export async function invite(name, phone = "") {
  const made = await api("POST", path`/residents/${name}/invitation`, { phone });
  await ask({
    title: `Invitation for ${name}`,
    body: [
      h("img.qr", { src: made.qr, alt: "The invitation as a QR code" }),
      copyable(made.link),
      h(
        "p.soft",
        `Scan or open it on the phone ${made.phone}. It works once, until ${day(made.expires)}. Whoever opens it chooses the PIN, so send it to nobody else.`,
      ),
      !made.link.startsWith("https:") &&
        h(
          "p.notice.warn",
          "No phone can reach this address. Run ",
          h("code", "gaitgate https NAME"),
          " to set one up.",
        ),
    ],
  });
}

const confirmed = (title, body, verb, act) => () => ask({ title, body, verb, act, danger: true });

function permissionItem(person, gate, change) {
  const [held, route] = [
    person.permissions.find((p) => p.gate === gate),
    path`/residents/${person.name}/permissions/${gate}`,
  ];
  const edit = () =>
    ask({
      title: `When may ${person.name} pass ${gate}?`,
      body: termFields(held ?? {}),
      verb: "Save",
      act: (terms) => api("PUT", route, terms),
    });
  return h(
    "li.row",
    h("div.grow", h("h3", spelt(gate)), h("p.soft", held ? capital(held.terms) : "Not permitted")),
    change("", held ? "Edit" : "Permit", edit),
    held && change("danger", "Withdraw", () => api("DELETE", route)),
  );
}

function phoneItem(person, phone, change) {
  const { name, pairing, stolen, revoked } = phone;
  const set = (values) => () => api("PATCH", path`/phones/${name}`, values);
  const editBeacons = () =>
    ask({
      title: `Replace the beacons of ${name}`,
      body: field(
        "Beacons",
        { name: "beacons", required: true, autocapitalize: "none" },
        "Separated by commas: ibeacon:UUID:MAJOR:MINOR, or irk:KEY for an iPhone",
      ),
      verb: "Replace",
      act: ({ beacons }) => set({ beacons: beacons.split(",") })(),
    });
  const facts = {
    "Beacon heard": ago(phone.beacon_heard),
    "Motion heard": ago(phone.motion_heard),
    "Second way": pairing.paired
      ? `PIN${pairing.passkeys ? ` and ${count(pairing.passkeys, "passkey")}` : ""}`
      : "none until an invitation is accepted",
    Beacons: phone.beacons.map((beacon) => h("p", h("code", beacon))),
  };
  return h(
    "li.stack.tight",
    h("div.row", h("h3", name), phonePills(phone)),
    h(
      "dl.facts",
      Object.entries(facts).map(([term, value]) => [h("dt", term), h("dd", value)]),
    ),
    h(
      "div.row",
      !(stolen || revoked) && change("", "Invite", () => invite(person.name, name)),
      change("", "Beacons", editBeacons),
      phone.suspended && change("", "Lift suspension", set({ clear_failures: true })),
      stolen
        ? change(
            "",
            "Report found",
            confirmed(
              `Report ${name} found?`,
              "It opens gates again. A thief may have copied its streaming password, so invite it again and have its owner make new streaming settings. Remove any walk enrolled while it was away.",
              "Report found",
              set({ stolen: false }),
            ),
          )
        : change(
            "danger",
            "Report stolen",
            confirmed(
              `Report ${name} stolen?`,
              "It opens nothing from now on, and raises an alert when it is heard. Its PIN, passkeys and invitation are deleted.",
              "Report stolen",
              set({ stolen: true }),
            ),
          ),
      revoked
        ? change("", "Restore", set({ revoked: false }))
        : change("danger", "Revoke", set({ revoked: true })),
      change(
        "danger",
        "Remove",
        confirmed(
          `Remove ${name}?`,
          "Its login, beacons, PIN and passkeys are deleted.",
          "Remove",
          () => api("DELETE", path`/phones/${name}`),
        ),
      ),
    ),
  );
}

function templateItem(template, change) {
  const remove = () =>
    api("DELETE", path`/residents/${template.resident}/templates/${template.id}`);
  return h(
    "li.row",
    h(
      "div.grow",
      h("h3", walkOf(template)),
      h("p.soft", `${Math.round(template.seconds)} s of walking · ${when(template.added)}`),
    ),
    change(
      "danger",
      "Remove",
      confirmed("Remove this walk?", "The gates stop comparing walks with it.", "Remove", remove),
    ),
  );
}

export async function residentPage(page, name) {
  const route = path`/residents/${name}`;
  const person = await api("GET", route);
  const change = (style, label, act) =>
    adminButton(`small.${style}`, label, () => act().then(() => residentPage(page, name)));
  const gates = [...new Set([...session.gates, ...person.permissions.map(({ gate }) => gate)])];

  async function addPhone() {
    const hint = "Lower-case letters, digits, - and _";
    const value = `${name}-phone${person.phones.length ? `-${person.phones.length + 1}` : ""}`;
    const typed = await ask({
      title: "Invite a phone",
      body: field("The phone's name", { name: "phone", value, required: true }, hint),
      verb: "Invite",
      act: (values) => values,
    });
    if (typed) await invite(name, typed.phone);
  }

  const erase = confirmed(
    `Erase ${name} for good?`,
    "Their walks, phones and history are wiped. Earlier backups and exports still hold them.",
    "Erase",
    async () => {
      const { unfinished } = await api("DELETE", route);
      toast(unfinished ?? `Erased ${name}`, unfinished ? "bad" : "plain");
      location.hash = "residents";
    },
  );
  const revoke = (revoked) => () => api("PATCH", route, { revoked });
  const consent = person.consented
    ? `consented ${day(person.consented)}`
    : "has not consented to enrolment";
  fill(
    page,
    h(
      "div.stack.tight",
      h("a", { href: "#residents" }, "← Residents"),
      h("div.row", h("h1", person.full_name || name), residentPills(person)),
      h("p.soft", `${name} · added ${day(person.added)} · ${consent}`),
    ),
    h(
      "div.columns.even",
      h(
        "div.stack",
        card(
          "Phones",
          change("", [icon("plus"), "Invite a phone"], addPhone),
          list(
            person.phones.map((phone) => phoneItem(person, phone, change)),
            "No phone yet.",
          ),
        ),
        card(
          "Enrolled walks",
          null,
          list(
            person.templates.map((template) => templateItem(template, change)),
            "No walk is enrolled yet.",
          ),
        ),
      ),
      h(
        "div.stack",
        card("Gates", null, list(gates.map((gate) => permissionItem(person, gate, change)))),
        card(
          "Access and data",
          h("a", { href: path`#log?resident=${name}` }, "History"),
          h(
            "div.row",
            adminButton("small", "Export data", async () =>
              save(`${name}.json`, await api("POST", `${route}/export`)),
            ),
            person.revoked
              ? change("", "Restore access", revoke(false))
              : change(
                  "danger",
                  "Revoke access",
                  confirmed(
                    `Revoke ${name}?`,
                    "No gate opens for them from now on. Their data is kept.",
                    "Revoke",
                    revoke(true),
                  ),
                ),
            adminButton("small.danger", "Erase", erase),
          ),
        ),
      ),
    ),
  );
}
