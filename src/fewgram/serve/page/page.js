import { openMicrophone } from "./microphone.js";
import { LOST, Stream } from "./stream.js";

const page = Object.fromEntries([...document.querySelectorAll("[id]")].map((element) => [element.id, element]));
const SILENT = "The microphone gives no sound. It may be muted.";
const streams = new Set(); // Those that are finishing their last line, and the one that listens.
let info, microphone, stream, upload, wakeLock, opening;
let lastActive = Date.now();
let lastSound = 0;
let following = true; // Whether the newest words are kept in view.
let lastScroll = 0;

// Showing text

function fill(line, shown) {
  const words = shown.map(({ text, settled, doubtful }) => {
    const word = document.createElement("span");
    word.textContent = text;
    word.className = settled ? (doubtful ? "doubtful" : "") : "unsettled";
    return word;
  });
  line.replaceChildren(...words.flatMap((word) => [" ", word]).slice(1));
  return line;
}

function show(finished, current) {
  const lines = finished.filter((shown) => shown.length);
  page.lines.append(...lines.map((shown) => fill(document.createElement("p"), shown)));
  if (current) fill(page.current, current);
  if (lines.length || current?.length) lastActive = Date.now();
}

function follow() {
  if (following) page.captions.scrollTop = page.captions.scrollHeight;
}

// Someone who has scrolled back to read is left there, until they return to the end.
function noteScroll() {
  const { scrollTop, scrollHeight, clientHeight } = page.captions;
  if (scrollHeight - scrollTop - clientHeight < 40) following = true;
  else if (scrollTop < lastScroll) following = false;
  lastScroll = scrollTop;
}

function say(element, text) {
  // A screen reader repeats text that is set again.
  if (element.textContent !== text) element.textContent = text;
}

function resize(factor) {
  const size = parseFloat(getComputedStyle(page.captions).fontSize) * factor;
  localStorage.captionSize = page.captions.style.fontSize = `${Math.min(Math.max(size, 16), 200)}px`;
}

// Listening

function connect() {
  stream?.finish();
  const settings = { sample_rate: microphone.rate, domain: page.domain.value, names: page.names.value.split("\n") };
  const opened = new Stream(
    settings,
    (message) => {
      if (message.type === "done") streams.delete(opened);
      if (message.type === "final") show([message.shown], []);
      if (message.type === "partial") show([], message.shown);
      if (opened !== stream) return;
      say(page.status, message.behind > 3 ? "Listening, but the captions are running late." : "Listening.");
    },
    (cause) => {
      streams.delete(opened);
      keepCurrentLine();
      if (opened === stream) stream = null;
      stop(cause);
    },
  );
  streams.add((stream = opened));
}

function keepCurrentLine() {
  if (!page.current.textContent) return;
  const line = document.createElement("p");
  line.append(...page.current.childNodes);
  page.lines.append(line);
}

function hear(samples) {
  if (samples.some((sample) => sample !== 0)) lastSound = Date.now();
  stream?.send(samples);
}

async function start() {
  if (opening) return;
  opening = true;
  say(page.problem, "");
  say(page.status, "Waiting for the microphone.");
  try {
    microphone = await openMicrophone(hear, () => stop("The microphone was unplugged or switched off."));
    lastSound = Date.now();
    connect();
    document.body.classList.add("listening");
    page.microphone.textContent = "Stop captions";
    stayAwake();
  } catch (error) {
    stop(error.message);
  }
  opening = false;
}

// The browser gives up the lock whenever the page is hidden.
function stayAwake() {
  if (microphone && !document.hidden) navigator.wakeLock?.request().then((lock) => (wakeLock = lock), () => {});
}

function stop(cause = "") {
  microphone?.close();
  stream?.finish();
  wakeLock?.release();
  microphone = stream = null;
  document.body.classList.remove("listening");
  page.microphone.textContent = "Start captions";
  say(page.status, "The microphone is off.");
  say(page.problem, cause);
}

// Recordings

async function captionFile(file) {
  page.file.value = "";
  if (!file) return;
  if (file.size > info?.upload_bytes) {
    return say(page.problem, `This file is too large. The limit is ${info.upload_bytes / 2 ** 20} MB.`);
  }
  upload?.abort();
  const { signal } = (upload = new AbortController());
  const body = new FormData();
  const fields = { file, domain: page.domain.value, names: page.names.value, response_format: "verbose_json" };
  Object.entries(fields).forEach(([name, value]) => body.set(name, value));
  say(page.problem, "");
  say(page.status, "Captioning the recording.");
  let problem;
  try {
    const answer = await (await fetch("v1/audio/transcriptions", { method: "POST", body, signal })).json();
    if (answer.error) problem = `The recording was not captioned: ${answer.error.message}.`;
    else if (!answer.segments.length) problem = "No speech was heard in the recording.";
    else show(answer.segments.map((segment) => segment.shown));
  } catch {
    if (signal.aborted) return;
    problem = LOST;
  }
  upload = null;
  say(page.problem, problem ?? "");
  say(page.status, problem ? "" : "The recording is captioned.");
}

// Keeping and forgetting

function save() {
  const lines = [...page.lines.children, page.current].map((line) =>
    [...line.children].map((word) => word.textContent + (word.className ? "(?)" : "")).join(" "),
  );
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([lines.join("\n").trim() + "\n"], { type: "text/plain" }));
  link.download = "captions.txt";
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 10_000);
}

function clear(status) {
  // Words that are still on their way belong to what was cleared.
  streams.forEach((open) => open.abandon());
  streams.clear();
  upload?.abort();
  stream = upload = null;
  page.lines.replaceChildren();
  page.current.replaceChildren();
  following = true;
  say(page.problem, "");
  say(page.status, status);
  if (microphone) connect();
}

function forget() {
  page.names.value = "";
  clear("The text and names were cleared after a while without use.");
}

function watch() {
  const holdsSomething = page.captions.textContent.trim() || page.names.value;
  if (upload) lastActive = Date.now();
  if (holdsSomething && Date.now() - lastActive > 1000 * (info?.idle_seconds ?? 180)) forget();
  if (microphone && Date.now() - lastSound > 8000) say(page.problem, SILENT);
  else if (page.problem.textContent === SILENT) say(page.problem, "");
}

// Wiring

page.microphone.onclick = () => (microphone ? stop() : start());
page.smaller.onclick = () => resize(1 / 1.2);
page.larger.onclick = () => resize(1.2);
page.save.onclick = save;
page.clear.onclick = () => clear("The text is cleared.");
page.file.onchange = () => captionFile(page.file.files[0]);
page.names.onchange = page.domain.onchange = () => {
  page.captions.lang = page.domain.selectedOptions[0]?.dataset.language ?? "";
  if (microphone) connect();
};
for (const kind of ["dragover", "dragleave", "drop"]) {
  addEventListener(kind, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", kind === "dragover");
    if (kind === "drop") captionFile(event.dataTransfer.files[0]);
  });
}
for (const kind of ["pointerdown", "keydown", "input", "wheel"]) {
  addEventListener(kind, () => {
    watch(); // The key that wakes a sleeping laptop is the next visitor's.
    lastActive = Date.now();
  });
}
addEventListener("pagehide", () => {
  stop();
  forget();
});
document.addEventListener("visibilitychange", watch);
document.addEventListener("visibilitychange", stayAwake);
page.captions.onscroll = noteScroll;
// New words, larger text, a message or a phone's keyboard would each push the end out of view.
const sizes = new ResizeObserver(follow);
[page.captions, page.lines, page.current].forEach((element) => sizes.observe(element));
setInterval(watch, 1000);
history.replaceState(null, "", location.pathname); // The token is in a cookie by now.
page.captions.style.fontSize = localStorage.captionSize ?? "";

try {
  info = await (await fetch("v1/info")).json();
  for (const { name, language } of info.domains) {
    page.domain.appendChild(new Option(name)).dataset.language = language ?? "";
  }
  page.domain.onchange();
  if (!info.takes_names) page.names.parentElement.remove();
} catch {
  say(page.problem, LOST);
}
