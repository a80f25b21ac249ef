import { QueryClientProvider } from '@tanstack/react-query';
import { RouterProvider } from '@tanstack/react-router';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { detour } from './api/proof.ts';
import { queryClient } from './api/queries.ts';
import { router } from './router.tsx';
import { nameFailedImports } from './shell/mishap.tsx';
import { applyTheme } from './shell/theme.ts';
import { styleNonce } from './ui/nonce.ts';
import { guardPresses } from './ui/press-guard.ts';
import './theme.css';

// Where Radix's scroll lock looks for the nonce of the style element that it adds.
Object.assign(globalThis, { __webpack_nonce__: styleNonce() });
applyTheme();
nameFailedImports();
guardPresses(window);

const onward = detour();
if (onward) location.replace(onward);
else {
  createRoot(document.getElementById('app') ?? document.body).render(
    <StrictMode>
      <QueryClientProvider client={queryClient}>
        <RouterProvider router={router} />
      </QueryClientProvider>
    </StrictMode>,
  );
}
