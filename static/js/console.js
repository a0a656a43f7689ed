// Behaviour shared by all pages. Markup opts in with data attributes, since the CSP allows no inline script.
(() => {
  const root = document.documentElement;
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const byId = (id) => document.getElementById(id);

  function on(type, selector, handle, capture = false) {
    const listener = (event) => {
      const element = event.target.closest?.(selector);
      if (element) handle(element, event);
    };
    document.addEventListener(type, listener, capture);
  }

  function remember(name, value) {
    document.cookie = `${name}=${value}; path=/; max-age=31536000; samesite=lax`;
  }

  // Toasts

  function toast(text, tone) {
    const note = byId("toast").content.firstElementChild.cloneNode(true);
    note.classList.add(tone);
    note.firstElementChild.textContent = text;
    for (const old of all(".toasts > *")) if (old.firstElementChild.textContent === text) old.remove();
    // Whatever lies outside a modal dialog is dimmed and inert.
    const toasts = document.querySelector(".toasts");
    const host = all("dialog:modal").pop() ?? document.body;
    if (toasts.parentElement !== host) host.append(toasts);
    toasts.append(note);
    if (tone !== "bad") setTimeout(() => note.remove(), 5000);
    return note;
  }

  on("close", "dialog", (dialog) => document.body.append(...all(".toasts", dialog)), true);
  on("click", "[data-dismiss]", (button) => button.closest(".notice").remove());
  document.addEventListener("toast", ({ detail }) => toast(detail.text, detail.tone));

  // htmx

  let offline;
  for (const type of ["htmx:sendError", "htmx:timeout"]) {
    document.addEventListener(type, () => (offline = toast(byId("toast").dataset.offline, "bad")));
  }
  document.addEventListener("htmx:afterOnLoad", () => offline?.remove());
  document.addEventListener("htmx:responseError", ({ detail: { xhr } }) => {
    if (xhr.getResponseHeader("HX-Trigger") || xhr.getResponseHeader("HX-Redirect")) return;
    toast(`${byId("toast").dataset.failed} (${xhr.status})`, "bad");
  });
  document.addEventListener("htmx:confirm", async (event) => {
    if (!event.detail.question) return;
    event.preventDefault();
    if (await confirmed(event.detail.question, event.detail.elt)) event.detail.issueRequest(true);
  });
  on("htmx:beforeSwap", "dialog", (dialog, { detail }) => {
    // A poll from inside must not reopen a dialog that was closed.
    if (!detail.shouldSwap || dialog.contains(detail.requestConfig.elt)) return;
    setTimeout(() => dialog.open || dialog.showModal());
  });
  document.addEventListener("htmx:load", (event) => prepare(event.target));

  // Dialogs and menus

  function confirmed(question, source) {
    const dialog = byId("confirm");
    const yes = dialog.querySelector("[value=yes]");
    const button = source.matches("form") ? source.querySelector("button:not([type=button])") : source;
    dialog.querySelector("p").textContent = question;
    yes.textContent = button?.textContent.trim() || button?.ariaLabel || yes.dataset.label;
    yes.className = button?.matches(".danger") ? "danger" : "primary";
    dialog.returnValue = "";
    dialog.showModal();
    return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
  }

  on("click", "button[data-confirm]", async (button, event) => {
    event.preventDefault();
    if (await confirmed(button.dataset.confirm, button)) button.form.requestSubmit(button);
  });
  on("click", "[data-open]", (button) => byId(button.dataset.open).showModal());
  on("click", "[data-close]", (button) => button.closest("dialog").close());
  on("click", "[data-sidebar]", (button) => (button.ariaExpanded = button.ariaExpanded !== "true"));
  for (const type of ["click", "keyup"]) {
    document.addEventListener(type, (event) => {
      for (const menu of all("details.menu[open]")) menu.open = menu.contains(event.target);
    });
  }
  on("keydown", "details.menu[open]", (menu, event) => {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const items = all("summary, a, button", menu);
    items.at((items.indexOf(event.target) + step) % items.length).focus();
  });
  // A swap may have removed what had the focus.
  on("htmx:afterSettle", "dialog[open]", (dialog) => {
    if (!dialog.contains(document.activeElement)) dialog.querySelector("[data-close]").focus();
  });

  // Forms

  // An arrow key changes a filter, which loads the page anew. The next one must find the focus where it was.
  on("change", "[data-autosubmit]", (element) => {
    const keepFocus = () => sessionStorage.setItem("filter", document.activeElement.name ?? "");
    addEventListener("pagehide", keepFocus, { once: true });
    (element.form ?? element).requestSubmit();
  });
  all(".filters [name]").find((field) => field.name === sessionStorage.getItem("filter"))?.focus();
  sessionStorage.removeItem("filter");
  on("submit", "form[method=post]", (form, event) => {
    if (event.defaultPrevented) return;
    // A double click must not start two runs. The pause ends by itself, since a download leaves the page in place.
    if (form.ariaBusy) return event.preventDefault();
    form.ariaBusy = true;
    setTimeout(() => (form.ariaBusy = null), 2000);
  });

  on("click", "[data-copy]", async (button) => {
    const text = button.dataset.copy || button.parentElement.querySelector("pre").textContent;
    // Browsers offer the clipboard only on HTTPS and localhost.
    if (!navigator.clipboard) return prompt(button.ariaLabel, text);
    await navigator.clipboard.writeText(text);
    button.classList.add("done");
    setTimeout(() => button.classList.remove("done"), 1500);
  });

  // Keyboard

  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape") {
      for (const summary of all("details.menu[open] > summary")) summary.click(), summary.focus();
    } else if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      event.target.form?.requestSubmit(event.target.form.querySelector("button.primary"));
    } else if (!event.ctrlKey && !event.metaKey && !event.altKey && !event.target.closest("input, textarea, select")) {
      const target = all("[data-key]", all("dialog:modal").pop()).find((item) => item.dataset.key === event.key);
      if (!target) return;
      event.preventDefault();
      target.matches("input, textarea, select") ? target.focus() : target.click();
    }
  });

  // Preferences

  on("click", "[data-set-theme]", (button) => {
    remember("theme", (root.dataset.theme = button.dataset.setTheme));
    for (const other of all("[data-set-theme]")) other.ariaPressed = other === button;
  });

  on("click", "[data-set-language]", (button) => {
    remember("django_language", button.dataset.setLanguage);
    location.reload();
  });

  if (byId("sidebar")) remember("organisation", byId("sidebar").dataset.organisation);

  // Not scrollIntoView, which would also move where the Tab key starts.
  const entry = document.querySelector(".sidebar nav [aria-current]");
  if (entry) entry.closest("nav").scrollTop = entry.offsetTop - entry.closest("nav").clientHeight;

  const clock = { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
  const locale = root.lang === "en" ? "en-GB" : root.lang;
  const thisYear = new Intl.DateTimeFormat(locale, clock);
  const otherYear = new Intl.DateTimeFormat(locale, { ...clock, year: "numeric" });

  function prepare(fresh) {
    const found = (selector) => [...(fresh.matches(selector) ? [fresh] : []), ...all(selector, fresh)];
    for (const time of found("time[data-local]")) {
      const moment = new Date(time.dateTime);
      time.textContent = (moment.getFullYear() === new Date().getFullYear() ? thisYear : otherYear).format(moment);
    }
    // What scrolls must be reachable without a mouse.
    for (const box of found(".table-wrap, .scroll")) {
      if (box.scrollWidth > box.clientWidth || box.scrollHeight > box.clientHeight) box.tabIndex = 0;
    }
    for (const dialog of found("dialog[data-show]:not([open])")) dialog.showModal();
    if (document.activeElement === document.body) found("[aria-invalid=true]")[0]?.focus();
  }

  on("mouseover", ".truncate:not([title])", (element) => {
    if (element.scrollWidth > element.clientWidth) element.title = element.textContent.trim();
  });
})();
