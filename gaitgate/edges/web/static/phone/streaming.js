// The settings with which apps stream motion and send the beacon while the phone is locked.

import { api } from "../api.js";
import { h } from "../dom.js";
import { button, copyable } from "../widgets.js";
import { screen } from "./screen.js";

const settings = (values) =>
  Object.entries(values).map(
    ([label, value]) => value && h("div.field", h("span", label), copyable(value)),
  );

export const issueSettings = (proof) => api("POST", "/me/streaming", proof);

export function showSettings(issued) {
  const [uuid, major, minor] = issued.ibeacons[0] ?? [];
  const app = issued.key
    ? h("p", "This phone is set up for an app that signs its motion. Give it these settings.")
    : h(
        "p",
        "In the ",
        h("strong", "Sensor Logger"),
        " app, turn on Accelerometer and Gravity at 50 Hz, and nothing else. Stream with a batch period of 1 s or less, allow it to run in the background, and start recording.",
      );
  const way = (title, open, ...content) =>
    h("details", { open }, h("summary", title), h("div.stack.tight", content));
  return screen((done) => [
    h("h1", "Keep the phone in your pocket"),
    h(
      "p",
      "A locked phone gives this page no motion, so apps take over from here. The password is shown only this once.",
    ),
    h(
      "section.card.stack",
      h("h2", "1. Stream your motion"),
      app,
      settings({ "Signing key": issued.key }),
      way(
        "With MQTT Publish",
        Boolean(issued.broker),
        issued.broker
          ? settings({ "Broker, with TLS": issued.broker })
          : h("p.soft", "Ask your admin for the broker's address."),
        settings({ Username: issued.username, Password: issued.password, Topic: issued.topic }),
      ),
      way(
        "With HTTP Push",
        !issued.broker,
        settings({ "Push URL": issued.url, "Authorization header": issued.authorization }),
      ),
    ),
    h(
      "section.card.stack",
      h("h2", "2. Let the gate hear you"),
      uuid &&
        h(
          "p",
          h("strong", "Android: "),
          "in the Home Assistant app, enable the BLE Transmitter sensor with these values.",
        ),
      settings({ UUID: uuid }),
      uuid && h("div.pair", settings({ Major: major, Minor: minor })),
      h(
        "p",
        uuid
          ? [
              h("strong", "iPhone: "),
              "it cannot send this beacon while locked. Ask your admin to add its identity key (IRK).",
            ]
          : "Your admin sets up this phone's beacon. Keep Bluetooth on.",
      ),
    ),
    button("primary", "Done", done),
  ]);
}
