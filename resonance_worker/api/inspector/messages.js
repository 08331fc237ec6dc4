// A remembered message, and why recall ranked it where it did.

import { html, named, remembered } from "./dom.js";
import { forgetButton, forgetMessage } from "./forgetting.js";
import { moment, spoken } from "./format.js";

// The ranker's features, grouped by their names. The first family that matches has it.
const FAMILIES = [
  ["nearby", /before|after|previous|nearby|^conversation_|^answers_|^replies_/],
  ["meaning", /similar/],
  ["keywords", /keyword|coverage|identifier|phrase|word_start/],
  ["date", /period|^time_/],
  ["speaker", /speaker|^assistant_/],
  ["association", /associat/],
  ["wording", /./],
];
const NAMED_FAMILIES = 3;

export function messageList(scope, messages) {
  const gains = messages.map((message) => gainsOf(message.explanation));
  const scale = Math.max(...gains.map((families) => families.reduce((sum, [, gain]) => sum + gain, 0)));
  const rows = messages.map((message, place) =>
    row(scope, message, message.explanation && reasons(message, gains[place], scale)),
  );
  return html("ol", { class: "rows" }, rows);
}

function row(scope, message, ranking) {
  const meta = [
    named(message.name ?? message.role, "who"),
    moment(message.at),
    message.session !== null && named(message.session, "tag"),
    forgetButton("Forget…", () => forgetMessage(scope, message)),
  ];
  return html("li", { class: "message" }, html("div", { class: "meta" }, meta), remembered(message.text), ranking);
}

const familyOf = (feature) => FAMILIES.find(([, pattern]) => pattern.test(feature))[0];

/** The families that raised the score, with how much, the largest first. */
function gainsOf(explanation) {
  const totals = new Map();
  for (const [feature, part] of Object.entries(explanation?.features ?? {})) {
    totals.set(familyOf(feature), (totals.get(familyOf(feature)) ?? 0) + part);
  }
  return [...totals].filter(([, gain]) => gain > 0).sort((a, b) => b[1] - a[1]);
}

function reasons({ score, explanation }, gains, scale) {
  const bars = gains.map(([family, gain]) =>
    html("span", { "data-family": family, style: { width: `${(100 * gain) / scale}%` } }),
  );
  const summary = [
    html("span", { class: "score", title: "Score" }, score.toFixed(3)),
    html("span", { class: "meter", "aria-hidden": "true" }, bars),
    gains.slice(0, NAMED_FAMILIES).map(([family]) => legend("span", family, family)),
  ];
  const how = html("p", {}, "These add up to the log odds of the score.");
  return html("details", { class: "reasons" }, html("summary", {}, summary), parts(explanation), how);
}

function parts({ bias, features }) {
  const rows = Object.entries(features).map(([feature, part]) => [
    legend("dt", familyOf(feature), spoken(feature)),
    html("dd", {}, signed(part)),
  ]);
  return html("dl", {}, rows, html("dt", {}, "every message starts at"), html("dd", {}, signed(bias)));
}

const legend = (tag, family, label) => html(tag, { class: "legend", "data-family": family }, label);

const signed = (value) => `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(2)}`;
