// Sends what is typed in the scenario editor to the server, so that a closed tab loses nothing.
(() => {
  const PAUSE = 400;
  const RETRY = 3000;
  const form = () => document.getElementById("scenario");
  let changed = false;
  let sending = null;
  let timer;

  function later(delay) {
    clearTimeout(timer);
    timer = setTimeout(keep, delay);
  }

  async function send() {
    changed = false;
    const request = { method: "POST", body: new URLSearchParams(new FormData(form())) };
    const kept = await fetch(form().dataset.keep, request).then((answer) => answer.status === 204, () => false);
    const note = document.getElementById("kept");
    note.textContent = kept ? note.dataset.kept : note.dataset.failed;
    note.className = kept ? "push small muted" : "push small toned bad";
    if (!kept) (changed = true), later(RETRY);
  }

  // One request at a time, or an older state could arrive after a newer one.
  async function keep() {
    while (sending) await sending;
    if (changed && !form().inert) await (sending = send().finally(() => (sending = null)));
  }

  document.addEventListener("input", ({ target }) => {
    if (target.form === form() && target.name !== "agent") (changed = true), later(PAUSE);
  });
  document.addEventListener("visibilitychange", keep);
  addEventListener("beforeunload", (event) => {
    if (changed || sending) keep(), event.preventDefault();
  });
  document.addEventListener("click", async (event) => {
    const link = event.target.closest("a[href]");
    if (!link || !(changed || sending) || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    await keep();
    location.assign(link.href);
  });

  // An action sends the whole form itself, and its answer replaces the form, so typing waits for it.
  let focused;
  document.addEventListener("htmx:confirm", async (event) => {
    if (event.target !== form()) return;
    event.preventDefault();
    focused = document.activeElement.id;
    form().inert = true;
    while (sending) await sending;
    event.detail.issueRequest(true);
  });
  document.addEventListener("htmx:configRequest", ({ target, detail }) => {
    if (target === form()) detail.parameters.do = detail.triggeringEvent.submitter?.value ?? "save";
  });
  document.addEventListener("htmx:beforeOnLoad", ({ target, detail: { xhr } }) => {
    if (target === form() && (xhr.status === 200 || xhr.status === 422)) changed = false;
  });
  document.addEventListener("htmx:afterRequest", ({ target }) => {
    if (target === form()) (form().inert = false), later(PAUSE);
  });

  function showPlace() {
    const current = document.querySelector(".editor aside [aria-current]");
    if (current) current.closest("aside").scrollTop = current.offsetTop - 200;
  }

  document.addEventListener("htmx:afterSettle", ({ target }) => {
    if (target.id !== "main") return;
    showPlace();
    const part = form().querySelector(`[data-path="${form().dataset.focus}"]`);
    const refused = form().querySelector("[aria-invalid=true], [role=alert]");
    const inputs = [...(part?.querySelectorAll("textarea, .field input") ?? [])];
    const next = refused ?? inputs.find((input) => !input.value) ?? inputs[0] ?? document.getElementById(focused);
    next?.focus();
    // Folding one step and opening another moves everything between them.
    if (part && form().querySelector(".folded")) next?.scrollIntoView({ block: "center" });
  });
  document.addEventListener("toggle", ({ target }) => {
    if (target.matches(".kinds[open]")) target.lastElementChild.lastElementChild.scrollIntoView({ block: "nearest" });
  }, true);
  showPlace();
})();
