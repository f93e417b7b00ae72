package dev.steppe.jobspec.internal.syntax;

import dev.steppe.jobspec.internal.source.Span;

/** A part of a template, before its directives are paired up. */
sealed interface Piece {
    Span span();

    /** Literal text. In a heredoc each line has its own, which is as far as a strip marker reaches. */
    record Literal(Span span, String text) implements Piece {}

    record Interpolation(Span span, Expr inner) implements Piece {}

    record If(Span span, Expr condition) implements Piece {}

    record For(Span span, Expr.Loop loop) implements Piece {}

    /** {@code else}, {@code endif} or {@code endfor}. */
    record Closer(Span span, String keyword) implements Piece {}
}
