const CONVERSIONS: [RegExp, string][] = [
  [/\.(?:doc|odt|rtf|pages|epub)$/i, 'Save it as DOCX or PDF.'],
  [/\.(?:xlsx?|ods|numbers)$/i, 'Save it as CSV.'],
  [/\.(?:pptx?|odp)$/i, 'Save it as PDF.'],
  [/\.(?:zip|gz|tgz|tar|7z|rar)$/i, 'Unpack it.'],
];

/** Why a document of this name cannot be knowledge, where the name alone tells. */
export function formatProblem(name: string): string | null {
  for (const [pattern, remedy] of CONVERSIONS) {
    const extension = pattern.exec(name)?.[0];
    if (extension) {
      return `Knowledge is read from text, Markdown, HTML, PDF and DOCX, not from ${extension}. ${remedy}`;
    }
  }
  return null;
}
