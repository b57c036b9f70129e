def choose(page, label, text, *, shown_as=None):
    box = page.get_by_role("combobox", name=label, exact=True)
    box.click()
    page.keyboard.insert_text(text)
    page.get_by_role("option", name=shown_as or text, exact=True).click()
