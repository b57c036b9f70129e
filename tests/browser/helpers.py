from playwright.sync_api import expect


def _type(page, label, text):
    page.get_by_role("combobox", name=label, exact=True).click()
    page.keyboard.insert_text(text)


def choose(page, label, text, *, shown_as=None):
    _type(page, label, text)
    page.get_by_role("option", name=shown_as or text, exact=True).click()


def type_name(page, label, text):
    _type(page, label, text)
    expect(page.get_by_role("option", name=f"Add: {text}")).to_be_visible()
