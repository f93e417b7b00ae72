// Light or dark: the system's choice, until the user makes one.

const KEY = 'steppe.theme';

export const isDark = () => (localStorage.getItem(KEY) ?? (matchMedia('(prefers-color-scheme: dark)').matches && 'dark')) === 'dark';

export function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem(KEY) ?? 'system';
}

export function switchTheme() {
  localStorage.setItem(KEY, isDark() ? 'light' : 'dark');
  applyTheme();
}
