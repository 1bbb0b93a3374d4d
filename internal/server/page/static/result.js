// Shows what /page/inspect returned.
import { element, showPieces, visible } from "./text.js";

const MOST_LISTED = 200;
const LONGEST_QUOTE = 2000;
const $ = (id) => document.getElementById(id);
const tabs = [...document.querySelectorAll("[role=tab]")];
let anchors = [];

function selectTab(selected) {
  for (const tab of tabs) {
    tab.ariaSelected = tab === selected;
    tab.tabIndex = tab === selected ? 0 : -1;
    $(tab.getAttribute("aria-controls")).hidden = tab !== selected;
  }
}

tabs.forEach((tab, i) => {
  tab.onclick = () => selectTab(tab);
  tab.onkeydown = (event) => {
    const next = { ArrowLeft: i - 1, ArrowRight: (i + 1) % tabs.length, Home: 0, End: -1 }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    selectTab(tabs.at(next));
    tabs.at(next).focus();
  };
});

function goTo(offset) {
  selectTab($("tab-marked"));
  anchors.findLast((anchor) => anchor.start <= offset)?.node.scrollIntoView({ block: "center" });
  $("marked").focus({ preventScroll: true });
}

const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

function passage(kind, title, { start, end, path, hidden, via = [] }, words) {
  const tags = (hidden ? ["hidden", ...via] : via).map((name) => element("span", "tag", name));
  const place = element("code", "", visible(path || `bytes ${start}–${end}`));
  const quote = words.length > LONGEST_QUOTE ? `${words.slice(0, LONGEST_QUOTE)}…` : words;
  const labels = element("span", "labels", ...(title ? [element("b", "", title)] : []), ...tags, place);
  const button = element("button", kind, labels, element("span", "words", visible(quote)));
  button.onclick = () => goTo(start);
  return element("li", "", button);
}

function listed(items, toNode) {
  const nodes = items.slice(0, MOST_LISTED).map(toNode);
  const more = items.length - nodes.length;
  return more ? [...nodes, element("li", "note", `${more} more, marked in place.`)] : nodes;
}

function explain({ verdict, allowed, findings }) {
  const found = { flagged: `${count(findings.length, "passage")} may instruct the agent.`, incomplete: "Not all of it was examined." };
  return `${found[verdict] ?? "Nothing was found."} ${allowed ? "The policy lets it through." : "The result is withheld."}`;
}

export function showState(state, title, explanation) {
  $("summary").dataset.state = state;
  $("verdict").textContent = title;
  $("explanation").textContent = explanation;
  for (const part of document.querySelectorAll("[data-result]")) part.hidden = true;
}

function showStrip(bars, bytes) {
  $("size").textContent = count(bytes, "byte");
  $("strip").replaceChildren(...bars.map(({ score, mark }, i) => {
    const bar = element("span", mark);
    const offset = Math.floor((i * bytes) / bars.length);
    bar.style.setProperty("--score", score.toFixed(3));
    bar.title = `${score.toFixed(2)} from byte ${offset}`;
    bar.onclick = () => goTo(offset);
    return bar;
  }));
}

function showRedacted(redacted, verdict) {
  if (redacted) return showPieces($("redacted"), [{ start: 0, text: redacted }]);
  const why = verdict === "flagged" ? "Removing the passages does not make this input clean, so it stays withheld." : "Nothing was flagged, so there is nothing to remove.";
  $("redacted").replaceChildren(element("p", "note", why));
}

export function showInspection({ result, passages, pieces, revealed, strip, redacted }) {
  const { verdict, findings, coverage } = result;
  showState(verdict, verdict[0].toUpperCase() + verdict.slice(1), explain(result));
  $("score").textContent = result.score.toFixed(2);
  $("examined").textContent = `${coverage.bytes ? Math.floor((100 * coverage.scanned) / coverage.bytes) : 100}%`;
  $("risk").textContent = result.risk;
  showStrip(strip, coverage.bytes);
  $("findings").replaceChildren(
    ...listed(findings, (f, i) => passage("flagged", `${f.detector} ${f.score.toFixed(2)}`, f, passages[i])),
    ...coverage.gaps.map((gap) => passage("unread", "not examined", gap, gap.reason)),
  );
  anchors = showPieces($("marked"), pieces);
  $("revealed-count").textContent = revealed.length;
  $("revealed").replaceChildren(revealed.length
    ? element("ol", "passages", ...listed(revealed, (r) => passage("", "", r, r.text)))
    : element("p", "note", "There is no hidden or encoded text of more than one word."));
  showRedacted(redacted, verdict);
  for (const part of document.querySelectorAll("[data-result]")) part.hidden = false;
}
