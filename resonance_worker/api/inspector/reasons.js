// Why recall ranked a message where it did, in plain words.

import { html } from "./dom.js";
import { spoken } from "./format.js";

/** Each of the ranker's features, by family. */
const WORDS = {
  meaning: { similarity: "It means much the same as the query" },
  keywords: {
    keywords: "It has words of the query",
    phrase: "It has the query's words side by side",
    all_keywords: "It has every word of the query",
    all_bare_keywords: "It has every word of the query",
    identifier: "It has a rare code that the query names",
    keywords_introduced: "It is the first to bring up the query's words",
  },
  nearby: {
    similarity_before: "It follows messages on the subject",
    similarity_two_before: "It follows messages on the subject",
    similarity_after: "The next message is on the subject",
    answers_similar: "It answers a question like the query",
    replies_to_similar: "It replies to a message like the query",
    conversation_similarity: "Its conversation is about the subject",
    conversation_keywords: "Its conversation has the query's words",
    keywords_with_previous: "The query's words, or ones like them, are in or near it",
    word_starts_nearby: "The query's words, or ones like them, are in or near it",
    opens_conversation: "It opens its conversation",
  },
  date: {
    said_in_period: "It was said at the time asked about",
    said_near_period: "It was said near the time asked about",
    tells_of_period: "It tells of the time asked about",
    time_asked_for: "The query asks when, and it gives a time",
  },
  speaker: {
    named_speaker: "It is by or about someone whom the query names",
    first_named_speaker: "It is by or about someone whom the query names",
    assistant_on_user: "The query is about the user, but the assistant said this",
    assistant_asked_for: "The query asks what the assistant said",
    users_own: "The user said it",
  },
  association: { associated: "It mentions something closely tied to the query's concepts" },
  wording: {
    taste_for_advice: "The query asks for advice, and it states a taste",
    amount_asked_for: "The query asks for an amount, and it gives a number",
    name_asked_for: "The query asks for a name, and it gives one",
    numbers: "It gives a number",
    names: "It gives a name",
    recounts: "It tells of something that happened",
    new_words: "It brings words of its own",
    repeats: "It repeats the message before",
    ends_asking: "It ends with a question",
    long: "It is long, so it matches many queries by chance",
  },
};
const NAMED_FAMILIES = 3;
const SLIGHT = 0.05;

const familyOf = (feature) => Object.keys(WORDS).find((family) => feature in WORDS[family]) ?? "wording";
const wordsFor = (feature) => WORDS[familyOf(feature)][feature] ?? spoken(feature);

/** `[name, sum, family]` for each name that `nameOf` gives a feature, the largest first. */
function summed({ features }, nameOf) {
  const totals = new Map();
  for (const [feature, part] of Object.entries(features)) {
    const name = nameOf(feature);
    totals.set(name, [name, (totals.get(name)?.[1] ?? 0) + part, familyOf(feature)]);
  }
  return [...totals.values()].sort((a, b) => b[1] - a[1]);
}

const gainsOf = (explanation) => summed(explanation, familyOf).filter(([, gain]) => gain > 0);

/** The length of a message's bar. The longest among those shown is the `scale` of all. */
export const totalGain = ({ explanation }) => gainsOf(explanation).reduce((sum, [, gain]) => sum + gain, 0);

export function reasons({ score, explanation }, scale) {
  const gains = gainsOf(explanation);
  const bars = gains.map(([family, gain]) =>
    html("span", { "data-family": family, style: { width: `${(100 * gain) / scale}%` } }),
  );
  const summary = [
    html("span", { class: "meter", "aria-hidden": "true" }, bars),
    gains.slice(0, NAMED_FAMILIES).map(([family]) => legend(family, family)),
    html("span", { class: "why" }, "Why?"),
  ];
  const parts = summed(explanation, wordsFor).filter(([, part]) => Math.abs(part) >= SLIGHT);
  const lines = parts.map(([words, part, family]) =>
    html("li", {}, legend(family, words), html("b", {}, weight(part))),
  );
  const result = html("p", {}, `Together they give a score of ${score.toFixed(3)}, on a scale from 0 to 1.`);
  return html("details", { class: "reasons" }, html("summary", {}, summary), html("ul", {}, lines), result);
}

const legend = (family, label) => html("span", { class: "legend", "data-family": family }, label);

function weight(part) {
  const verb = part > 0 ? "helps" : "hurts";
  return Math.abs(part) >= 1.2 ? `${verb} a lot` : Math.abs(part) >= 0.4 ? verb : `${verb} a little`;
}
