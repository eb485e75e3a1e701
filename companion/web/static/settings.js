// Each screen's own choices. They are cookies, because the server draws the page by them.

export function remember(name, value) {
  document.cookie = `cakecam_${name}=${value}; path=/; max-age=31536000; samesite=lax`;
}

export const isOn = (name) => document.cookie.split("; ").includes(`cakecam_${name}=on`);
