// The parts of CodeMirror and xterm.js that the console uses. Only the type check reads this file.

declare namespace CodeMirror {
  interface Editor {
    on(event: 'changes', listener: () => void): void;
    getValue(): string;
    setValue(text: string): void;
    lineCount(): number;
    addLineClass(line: number, where: string, name: string): object;
    removeLineClass(line: object, where: string, name: string): object;
    addLineWidget(line: object, element: HTMLElement): { clear: () => void };
    setCursor(line: number): void;
    scrollIntoView(position: null, margin: number): void;
    getScrollerElement(): HTMLElement;
    focus(): void;
    refresh(): void;
  }
}

declare namespace Xterm {
  interface Terminal {
    cols: number;
    rows: number;
    open(element: HTMLElement): void;
    loadAddon(addon: object): void;
    attachCustomKeyEventHandler(handles: (event: KeyboardEvent) => boolean): void;
    onData(listener: (text: string) => void): { dispose(): void };
    onResize(listener: () => void): { dispose(): void };
    write(data: Uint8Array): void;
    reset(): void;
    focus(): void;
    dispose(): void;
  }
}

interface Window {
  CodeMirror: ((element: HTMLElement, options: object) => CodeMirror.Editor) & { defineSimpleMode(name: string, states: object): void };
  Terminal: new (options: object) => Xterm.Terminal;
  FitAddon: { FitAddon: new () => { fit(): void } };
}
