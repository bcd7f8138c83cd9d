"""Fill whatever controls a form has as a person would, and read what it holds."""

import json
from contextlib import suppress

from playwright.sync_api import expect

FORM = "#content-main > form[id$=_form]"
# The first control of each name that a person can use.
CONTROLS = """(form) => {
  form.querySelectorAll("details").forEach((details) => (details.open = true));
  const found = {};
  for (const control of form.elements) {
    const { name, type, value, classList } = control;
    if (!name || name.includes("__prefix__") || name.endsWith("-DELETE")) continue;
    if (control.closest(".t-rows")) found[name] = { kind: "t-rows", value };
    if (control.disabled || ["hidden", "submit", "button"].includes(type)) continue;
    const widget = ["select2-hidden-accessible", "filtered", "vDateField", "vTimeField"];
    const kind = widget.find((known) => classList.contains(known)) ?? type;
    if (control.checkVisibility()) found[name] ??= { kind, value };
  }
  return found;
}"""
VALUES = """(form) => {
  const sent = {};
  for (const [name, value] of new FormData(form)) (sent[name] ??= []).push(value);
  for (const { name, options } of form.querySelectorAll("select[id$=_to]"))
    sent[name] = [...options].map(({ value }) => value);
  return sent;
}"""
ANOTHER_OPTION = "(select) => [...select.options].find((o) => o.value && !o.selected)?.value"
BOOKKEEPING = ("csrfmiddlewaretoken", "seen", "_once")


def controls(page):
    return page.locator(FORM).evaluate(CONTROLS)


def values(page):
    sent = page.locator(FORM).evaluate(VALUES)
    return {
        name: [_plain(text) for text in texts if text]
        for name, texts in sent.items()
        if name not in BOOKKEEPING
    }


def _plain(text):
    """So that 7 equals 7.00, and JSON equals itself indented."""
    with suppress(ValueError):
        return json.loads(text)
    return text


def fill_all(page, samples):
    """Change each control, and those that appear as a result. A sample of None skips one."""
    done = {}
    while left := [item for item in controls(page).items() if item[0] not in done]:
        name, found = left[0]
        done[name] = found["kind"]
        if samples.get(name, "") is not None:
            fill(page, name, found["kind"], samples.get(name), found["value"])
    return done


def fill(page, name, kind, sample=None, before=""):
    control = page.locator(f'{FORM} [name="{name}"]').first
    match kind:
        case "checkbox" if sample is not None:
            control.set_checked(sample)
        case "checkbox":
            unticked = page.locator(f'{FORM} [name="{name}"]:not(:checked)')
            (unticked.first if unticked.count() else control).click()
        case "select2-hidden-accessible":
            pick(page, control, sample)
        case "filtered":
            offered = page.locator(f"#id_{name.removesuffix('_old')}_from option")
            offered.first.dblclick()
        case "t-rows":
            rows = control.locator("xpath=..")
            if not rows.get_by_role("group").count():
                rows.get_by_role("button", name="Add").first.click()
            free_text = rows.locator(".t-typed:visible:not([aria-label=Revision])")
            free_text.first.fill(f"typed-{name}")
        case "select-one":
            if choice := sample or control.evaluate(ANOTHER_OPTION):
                control.select_option(choice)
                expect(page.locator(".htmx-request, .htmx-settling")).to_have_count(0)
        case "number":
            control.fill(sample or str(int(float(before or 0)) + 1))
        case "vDateField":
            control.fill("2040-02-03")
        case "vTimeField":
            control.fill("04:05:06")
        case "text" | "textarea" | "password" | "url":
            control.fill(sample or f"typed-{name.replace('_', '-')}")
        case "email":
            control.fill("typed@example.org")
        case _:
            raise AssertionError(f"Teach `fill` to use {name}, which is a {kind}.")


def pick(page, select, label=None):
    """Choose in a menu with a search box. It fails if the menu offers nothing."""
    select.locator("xpath=following-sibling::span[1]").locator(".select2-selection").click()
    expect(page.locator(".loading-results")).to_have_count(0)
    offered = page.locator(".select2-results__option[aria-selected]")
    expect(offered.first, f"{select} offers nothing").to_be_visible()
    if label:
        page.keyboard.type(label)
        offered = offered.filter(has_text=label)
    others = offered.and_(page.locator("[aria-selected=false]"))
    (others if others.count() else offered).last.click()


def save(page):
    with page.expect_navigation():
        page.locator("[name=_save]").click()


def errors(page):
    return page.locator(".errorlist, .errornote, .errors, .t-meanwhile").all_inner_texts()
