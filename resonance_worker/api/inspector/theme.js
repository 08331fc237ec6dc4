// Light or dark: the system's choice, until the reader makes another.

const CHOICE = "resonance-theme";

export function offerThemes(button) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const systemTheme = () => (system.matches ? "dark" : "light");
  const other = () => ((localStorage.getItem(CHOICE) ?? systemTheme()) === "dark" ? "light" : "dark");
  const apply = () => {
    document.documentElement.dataset.theme = localStorage.getItem(CHOICE) ?? "";
    button.textContent = other() === "dark" ? "Dark theme" : "Light theme";
  };
  button.addEventListener("click", () => {
    if (other() === systemTheme()) localStorage.removeItem(CHOICE);
    else localStorage.setItem(CHOICE, other());
    apply();
  });
  system.addEventListener("change", apply);
  apply();
}
