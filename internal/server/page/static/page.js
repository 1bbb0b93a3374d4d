// Takes an input from the form, a file or an example, and has it scanned.
import { showInspection, showState } from "./result.js";

// A text area takes seconds to lay out more than this, so a longer input stays out of it.
const LONGEST_EDITABLE = 100_000;
const $ = (id) => document.getElementById(id);
const prompt = $("input").placeholder;
// held is the input as it came, until it is edited: a text area would change its line ends and encoding.
let held = null;
let pending = new AbortController();

async function scan() {
  pending.abort();
  const { signal } = (pending = new AbortController());
  showState("busy", "Scanning…", "");
  try {
    const response = await fetch(`page/inspect?as=${$("as").value}`, {
      method: "POST",
      body: held ?? $("input").value,
      headers: $("token").value ? { Authorization: `Bearer ${$("token").value}` } : {},
      signal,
    });
    const answer = await response.json();
    if (response.status === 401) {
      $("token-row").hidden = false;
      $("token").focus();
      throw new Error("This server needs its token. Enter it and scan again.");
    }
    if (!response.ok) throw new Error(answer.error);
    showInspection(answer);
  } catch (error) {
    if (!signal.aborted) showState("failed", "Not scanned", error.message);
  }
}

function hold(blob, example) {
  held = blob;
  $("input").placeholder = blob ? `${blob.size.toLocaleString("en")} bytes, shown with the result. Type or paste to start again.` : prompt;
  for (const button of $("examples").children) button.ariaCurrent = button === example || null;
}

async function load(blob, example) {
  hold(blob, example);
  $("input").value = blob.size > LONGEST_EDITABLE ? "" : await blob.text();
  await scan();
}

$("form").onsubmit = (event) => {
  event.preventDefault();
  scan();
};
$("as").onchange = () => {
  if (held || $("input").value) scan();
};
$("input").oninput = () => {
  pending.abort();
  hold(null);
  showState("idle", "Not scanned yet", "Press Scan, or Ctrl+Enter."); // the last verdict was for other text
};
$("input").onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) scan();
};
$("input").onpaste = (event) => {
  const text = event.clipboardData.getData("text");
  if (text.length <= LONGEST_EDITABLE) return;
  event.preventDefault();
  const { value, selectionStart, selectionEnd } = $("input");
  load(new Blob([value.slice(0, selectionStart), text, value.slice(selectionEnd)]));
};

for (const button of $("examples").children) {
  button.onclick = async () => {
    $("as").value = button.dataset.as ?? "data";
    try {
      await load(await (await fetch(`static/examples/${button.value}`)).blob(), button);
    } catch (error) {
      showState("failed", "Not scanned", error.message);
    }
  };
}

$("open").onclick = () => $("file").click();
$("file").onchange = () => {
  if ($("file").files.length) load($("file").files[0]);
  $("file").value = ""; // so that the same file can be opened again
};
document.ondragover = (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dropping");
};
document.ondragleave = () => document.body.classList.remove("dropping");
document.ondrop = (event) => {
  document.body.classList.remove("dropping");
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  load(event.dataTransfer.files[0]);
};
