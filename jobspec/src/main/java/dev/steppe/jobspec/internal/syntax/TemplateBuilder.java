package dev.steppe.jobspec.internal.syntax;

import dev.steppe.jobspec.internal.source.HclError;
import dev.steppe.jobspec.internal.source.Span;
import dev.steppe.jobspec.internal.value.Value;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Collects the pieces of one template, applies strip markers and indentation, and pairs up the directives. */
final class TemplateBuilder {
    private final Lexer lexer;
    private final List<Piece> pieces = new ArrayList<>();
    private final StringBuilder literal = new StringBuilder();
    private boolean stripsNext;
    private int next;

    TemplateBuilder(Lexer lexer) {
        this.lexer = lexer;
    }

    void append(int point) {
        literal.appendCodePoint(point);
    }

    void endLiteral() {
        if (!literal.isEmpty()) {
            lexer.countElement();
            String text = stripsNext ? literal.toString().stripLeading() : literal.toString();
            pieces.add(new Piece.Literal(lexer.spanFrom(lexer.position()), text));
            literal.setLength(0);
        }
        stripsNext = false;
    }

    void add(Piece sequence, boolean stripsBefore, boolean stripsAfter) {
        endLiteral();
        lexer.countElement();
        if (stripsBefore && !pieces.isEmpty() && pieces.getLast() instanceof Piece.Literal(Span span, String text)) {
            pieces.set(pieces.size() - 1, new Piece.Literal(span, text.stripTrailing()));
        }
        pieces.add(sequence);
        stripsNext = stripsAfter;
    }

    /** Removes the least indentation from every line. Blank lines neither count nor change. */
    void removeIndent() {
        Map<Integer, Piece.Literal> lineStarts = new HashMap<>();
        int least = Integer.MAX_VALUE;
        for (int at = 0; at < pieces.size(); at++) {
            if (at > 0 && !endsLine(pieces.get(at - 1))) {
                continue;
            }
            if (!(pieces.get(at) instanceof Piece.Literal start)) {
                return;
            }
            if (!start.text().isBlank() || !endsLine(start)) {
                least = Math.min(
                        least,
                        start.text().length() - start.text().stripLeading().length());
                lineStarts.put(at, start);
            }
        }
        int indent = least;
        lineStarts.forEach((at, it) ->
                pieces.set(at, new Piece.Literal(it.span(), it.text().substring(indent))));
    }

    private static boolean endsLine(Piece piece) {
        return piece instanceof Piece.Literal line && line.text().endsWith("\n");
    }

    /** A string that is one interpolation and nothing else keeps the type of what is inside. */
    Expr build(Span whole) {
        endLiteral();
        if (pieces.stream().allMatch(Piece.Literal.class::isInstance)) {
            return new Expr.Literal(whole, Value.of(takeText()));
        }
        if (pieces.size() == 1 && pieces.getFirst() instanceof Piece.Interpolation(Span span, Expr inner)) {
            return new Expr.Interpolation(span, inner);
        }
        Expr template = upToCloser(whole);
        if (next < pieces.size()) {
            throw HclError.of(pieces.get(next).span(), "this directive has no matching if or for");
        }
        return template;
    }

    private String takeText() {
        StringBuilder text = new StringBuilder();
        while (next < pieces.size() && pieces.get(next) instanceof Piece.Literal part) {
            text.append(part.text());
            next++;
        }
        return text.toString();
    }

    private Expr upToCloser(Span whole) {
        List<Expr> parts = new ArrayList<>();
        while (next < pieces.size() && !(pieces.get(next) instanceof Piece.Closer)) {
            Piece piece = pieces.get(next);
            if (piece instanceof Piece.Literal) {
                parts.add(new Expr.Literal(piece.span(), Value.of(takeText())));
            } else {
                next++;
                parts.add(lexer.nested(() -> sequence(piece)));
            }
        }
        return new Expr.Template(whole, parts);
    }

    private Expr sequence(Piece opening) {
        Span span = opening.span();
        if (opening instanceof Piece.Interpolation interpolation) {
            return new Expr.Interpolation(span, interpolation.inner());
        }
        Expr body = upToCloser(span);
        if (opening instanceof Piece.If choice) {
            Expr otherwise = accept("else") ? upToCloser(span) : new Expr.Literal(span, Value.of(""));
            close(span, "endif");
            return new Expr.Conditional(span, choice.condition(), body, otherwise);
        }
        close(span, "endfor");
        return new Expr.TemplateFor(span, ((Piece.For) opening).loop(), body);
    }

    private void close(Span opening, String keyword) {
        if (!accept(keyword)) {
            throw HclError.of(opening, "this directive is never closed with %{ " + keyword + " }");
        }
    }

    private boolean accept(String keyword) {
        boolean found = next < pieces.size()
                && pieces.get(next) instanceof Piece.Closer closer
                && closer.keyword().equals(keyword);
        next += found ? 1 : 0;
        return found;
    }
}
