// Each screen's own choices. They are cookies, because the server draws the page by them.

export function remember(name, value) {
  document.cookie = `cakecam_${name}=${value}; path=/; max-age=31536000; samesite=lax`;
}

export const recall = (name) => document.cookie.split("; ").find((pair) => pair.startsWith(`cakecam_${name}=`))?.split("=")[1];
export const isOn = (name) => recall(name) === "on";
