"""Each published method under its paper's protocol, and on what the papers did not test."""
