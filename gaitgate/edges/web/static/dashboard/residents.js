// The list of residents, and the ways to add to it.

import { api, path } from "../api.js";
import { fill, h } from "../dom.js";
import { ask, field, icon, list, pill, toast } from "../widgets.js";
import { ago, count } from "../words.js";
import { pagedTable } from "./paging.js";
import { invite, phonePills, residentPills, termFields } from "./resident.js";
import { adminButton, card, residentLink, session } from "./state.js";

function residentRow(person) {
  const heard = (what) => ago(Math.max(...person.phones.map((phone) => phone[what]), 0) || null);
  return h(
    "tr",
    h(
      "td.wide",
      residentLink(person.name, person.full_name || person.name),
      person.full_name && h("p.soft", person.name),
    ),
    h("td", h("div.row", residentPills(person), person.phones.map(phonePills))),
    h(
      "td",
      h(
        "div.row",
        person.permissions.map(({ gate }) => pill("plain", gate, "door")),
      ),
    ),
    h("td.soft", { "data-label": "Beacon" }, heard("beacon_heard")),
    h("td.soft", { "data-label": "Motion" }, heard("motion_heard")),
  );
}

async function addResident() {
  const boxes = session.gates.map((gate) =>
    h("input", { type: "checkbox", value: gate, checked: session.gates.length === 1 }),
  );
  const added = await ask({
    title: "Invite a resident or guest",
    body: [
      field("Full name", { name: "full_name", required: true, maxlength: 200 }),
      field("Short name", {
        name: "name",
        autocapitalize: "none",
        placeholder: "Made from the full name if left empty",
      }),
      h(
        "div.field",
        h("span", "Gates"),
        h(
          "div.row.choices",
          boxes.map((box) => h("label.row", box, box.value)),
        ),
      ),
      termFields({}),
    ],
    verb: "Add and invite",
    act: (values) =>
      api("POST", "/residents", {
        ...values,
        gates: boxes.filter((box) => box.checked).map((box) => box.value),
      }),
  });
  if (!added) return;
  await invite(added.name).finally(() => (location.hash = path`residents/${added.name}`));
}

const importSheet = () =>
  ask({
    title: "Import from a spreadsheet",
    body: [
      h(
        "p",
        "Save it as CSV. Only a name is needed; the columns are ",
        h("code", "name, full name, gates, hours, starts, expires"),
        ". Every row is added, or none.",
      ),
      field("File", { name: "file", type: "file", accept: ".csv,.tsv,.txt", required: true }),
      field("Columns to ignore", { name: "ignore", placeholder: "email, floor" }),
    ],
    verb: "Import",
    async act({ file, ignore }) {
      const query = new URLSearchParams(ignore.split(",").map((heading) => ["ignore", heading]));
      toast(
        `Imported ${count((await api("POST", `/import?${query}`, file)).imported, "resident")}`,
      );
    },
  });

function refusedItem({ resident, refusals }, _, all) {
  return h(
    "li.stack.tight",
    h("div.row.apart", residentLink(resident), h("span.soft", count(refusals, "time"))),
    h("progress.tally", { value: refusals, max: all[0].refusals, "aria-hidden": "true" }),
  );
}

export async function residentsPage(page) {
  const table = pagedTable(
    ["Resident", "State", "Gates", "Beacon heard", "Motion heard"],
    "Nobody was found.",
  );
  const [total, refused] = [h("span.soft"), h("div")];
  const words = h("input", {
    type: "search",
    placeholder: "Search by name",
    "aria-label": "Search by name",
    maxlength: 100,
    oninput: () => search().catch((error) => toast(error.message, "bad")),
  });
  const search = () =>
    table.show(async (after = "") => {
      const found = await api(
        "GET",
        `/residents?${new URLSearchParams({ search: words.value, after })}`,
      );
      fill(total, found.total.toLocaleString());
      return {
        rows: found.residents.map(residentRow),
        next: found.more && found.residents.at(-1).name,
      };
    });
  fill(
    page,
    h(
      "div.row",
      h("h1.grow", "Residents ", total),
      adminButton("", "Import", () => importSheet().then(search)),
      adminButton("primary", [icon("plus"), "Invite"], addResident),
    ),
    h(
      "div.columns",
      h("div.card.stack", words, table.element),
      card(
        "Refused most often",
        h("span.soft", "Last 30 days"),
        refused,
        h(
          "p.soft",
          "An owner who is often refused may need to enrol again, in the shoes and pocket they use most.",
        ),
      ),
    ),
  );
  await Promise.all([
    search(),
    api("GET", "/refused").then((rows) =>
      fill(refused, list(rows.map(refusedItem), "Nobody has been refused.")),
    ),
  ]);
}
