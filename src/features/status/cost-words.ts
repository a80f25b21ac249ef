// The web app and the commands both say these, so this file imports nothing.

export function dollars(amount: number): string {
  if (amount > 0 && amount < 0.005) return '<$0.01';
  return amount.toLocaleString('en', { style: 'currency', currency: 'USD' });
}

/** A sentence for each part of these costs that is not what will be billed. */
export function notesOnCost(costs: { estimatedUsd: number; guessedUsd: number }[]): string[] {
  const estimated = costs.reduce((sum, { estimatedUsd }) => sum + estimatedUsd, 0);
  const guessed = costs.reduce((sum, { guessedUsd }) => sum + guessedUsd, 0);

  return [
    estimated > 0 && `${dollars(estimated)} is an estimate for a subscription, and is not billed.`,
    guessed > 0 &&
      `${dollars(guessed)} is counted at a high rate, since a model's price is unknown. Add price=IN/OUT to its MODEL line.`,
  ].filter((note) => note !== false);
}
