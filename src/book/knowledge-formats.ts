const CONVERSIONS: [RegExp, string][] = [
  [/\.(?:doc|odt|rtf|pages|epub)$/i, 'Save it as DOCX or PDF.'],
  [/\.(?:xls|ods|numbers)$/i, 'Save it as XLSX or CSV.'],
  [/\.(?:ppt|odp)$/i, 'Save it as PPTX or PDF.'],
  [/\.(?:zip|gz|tgz|tar|7z|rar)$/i, 'Unpack it.'],
];

/** Why a document of this name cannot be read, where the name alone tells. */
export function formatProblem(name: string): string | null {
  for (const [pattern, remedy] of CONVERSIONS) {
    const extension = pattern.exec(name)?.[0];
    if (extension) {
      return `Retinue reads text, HTML, CSV, PDF, DOCX, XLSX and PPTX, not ${extension}. ${remedy}`;
    }
  }
  return null;
}
