// The inbox: keep the chosen proposal in view, and keep edits while the reader looks at other proposals.
(() => {
  const chosen = document.querySelector(".inbox .list [aria-current]");
  if (chosen) chosen.closest(".list").scrollTop = chosen.parentElement.offsetTop - chosen.closest(".list").clientHeight / 2;

  const form = document.querySelector("form[data-keep]");
  if (!form) return;

  form.querySelector("[role=alert]")?.scrollIntoView({ block: "center" });
  form.querySelector("details.edit > summary")?.addEventListener("click", ({ currentTarget }) => {
    const details = currentTarget.parentElement;
    if (!details.open) setTimeout(() => details.querySelector("textarea").focus());
  });
  // Single keys do nothing while a field has the focus.
  form.addEventListener("keydown", (event) => event.key === "Escape" && event.target.blur());

  const key = `${form.dataset.keep}/${form.elements.seen.value}`;
  const fields = [...form.elements].filter((field) => /^(change|placeholder|keep)__/.test(field.name));
  const property = (field) => (field.type === "checkbox" ? "checked" : "value");
  if (!fields.length) return sessionStorage.removeItem(key);

  form.addEventListener("input", () => {
    sessionStorage.setItem(key, JSON.stringify(fields.map((field) => field[property(field)])));
  });
  document.addEventListener("htmx:load", () => {
    const kept = JSON.parse(sessionStorage.getItem(key)) ?? [];
    const edited = fields.filter((field, n) => n in kept && field[property(field)] !== kept[n]);
    for (const field of edited) field[property(field)] = kept[fields.indexOf(field)];
    for (const field of edited) field.closest("details")?.setAttribute("open", "");
    edited[0]?.dispatchEvent(new Event("input", { bubbles: true }));
  }, { once: true });
})();
