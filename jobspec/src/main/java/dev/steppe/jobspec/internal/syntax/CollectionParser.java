package dev.steppe.jobspec.internal.syntax;

import dev.steppe.jobspec.internal.source.HclError;
import dev.steppe.jobspec.internal.value.Value;
import java.util.ArrayList;
import java.util.List;

/** Parses what stands in square brackets or braces: tuples, objects and {@code for} expressions. */
final class CollectionParser {
    private final Lexer lexer;
    private final ExpressionParser expressions;

    CollectionParser(Lexer lexer, ExpressionParser expressions) {
        this.lexer = lexer;
        this.expressions = expressions;
    }

    Expr tuple(int start) {
        if (lexer.acceptKeyword("for")) {
            return comprehension(start, false);
        }
        List<Expr> items = new ArrayList<>();
        while (!lexer.sees("]")) {
            items.add(expressions.expression());
            if (!lexer.accept(",")) {
                break;
            }
        }
        lexer.expect("]", "\",\" before the next item, or \"]\" to end the list");
        return new Expr.Tuple(lexer.spanFrom(start), items);
    }

    Expr object(int start) {
        lexer.skipLines();
        int first = lexer.position();
        if (lexer.acceptKeyword("for") && !lexer.sees("=")) {
            return lexer.nested(true, () -> comprehension(start, true));
        }
        lexer.moveTo(first);
        List<Expr.Entry> entries = new ArrayList<>();
        while (!lexer.accept("}")) {
            if (lexer.atEnd()) {
                throw HclError.of(lexer.spanOf(start, 1), "this object is never closed with \"}\"");
            }
            entries.add(entry());
            lexer.skipLines();
            lexer.accept(",");
            lexer.skipLines();
        }
        return new Expr.ObjectLiteral(lexer.spanFrom(start), entries);
    }

    private Expr.Entry entry() {
        boolean bare = lexer.seesIdentifier();
        Expr key = expressions.expression();
        if (bare && key instanceof Expr.Index) {
            throw HclError.of(
                    key.span(), "this key is ambiguous: put it in quotes if it is a name, or else in parentheses");
        }
        if (bare && (key instanceof Expr.Variable || key instanceof Expr.Literal)) {
            key = new Expr.Literal(key.span(), Value.of(key.span().text()));
        }
        if (lexer.sees("{")) {
            // An HCL1 block inside an object, which meant a list of one object.
            Expr block = expressions.expression();
            return new Expr.Entry(key, new Expr.Tuple(block.span(), List.of(block)));
        }
        if (!lexer.accept(":")) {
            lexer.expect("=", "\"=\" after the key");
        }
        return new Expr.Entry(key, expressions.expression());
    }

    private Expr comprehension(int start, boolean keyed) {
        Expr.Loop loop = expressions.loop();
        lexer.expect(":", "\":\" after the collection");
        Expr key = keyed ? expressions.expression() : null;
        if (keyed) {
            lexer.expect("=>", "\"=>\" between key and value");
        }
        Expr value = expressions.expression();
        boolean groups = keyed && lexer.accept("...");
        Expr filter = lexer.acceptKeyword("if") ? expressions.expression() : null;
        String closer = keyed ? "}" : "]";
        lexer.expect(closer, '"' + closer + "\" to end the for expression");
        return new Expr.For(lexer.spanFrom(start), loop, key, value, groups, filter);
    }
}
