import type { ReactNode } from 'react';
import logo from './logo.svg';

export function Logo({ className }: { className: string }): ReactNode {
  return <img src={logo} alt="" className={className} />;
}
