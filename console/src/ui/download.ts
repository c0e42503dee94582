export function download(filename: string, parts: BlobPart[]) {
  const link = document.createElement("a");
  // Untyped, so that no browser opens it as a page of this site.
  link.href = URL.createObjectURL(new Blob(parts, { type: "application/octet-stream" }));
  link.download = filename;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
