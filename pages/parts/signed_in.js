const watchUser = (address, shown) => {
  clearInterval(window.fdcoreUserWatch);
  window.fdcoreUserWatch = setInterval(async () => {
    // No answer means that the server is restarting, and Streamlit reconnects by itself.
    const answer = await fetch(address).catch(() => null);
    if (answer && (answer.status === 401 || (answer.ok && (await answer.json()) !== shown))) {
      clearInterval(window.fdcoreUserWatch);
      location.reload();
    }
  }, 2000);
};
