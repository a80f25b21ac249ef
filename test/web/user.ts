import type { Locator, Page } from 'playwright-core';
import { expect } from 'vitest';

export const press = (within: Page | Locator, name: string) =>
  within.getByRole('button', { name, exact: true }).click();

export const shows = (place: Locator, text: string | RegExp) =>
  expect.poll(() => place.innerText()).toMatch(text);

/** Types a message, sends it, and waits for it to be in the chat. */
export async function say(page: Page, text: string) {
  await page.getByLabel('Message', { exact: true }).fill(text);
  await page.keyboard.press('Enter');
  await page.getByRole('article').filter({ hasText: text }).waitFor();
  await page.locator('textarea:placeholder-shown').waitFor();
}

/** The text of each turn on the page, on one line. */
export async function exchanges(page: Page) {
  return (await page.getByRole('article').allInnerTexts()).map((text) => text.replace(/\s+/g, ' ').trim());
}

export const chatIdOf = (page: Page) => new URL(page.url()).pathname.replace('/chats/', '');
