package dev.steppe.jobspec.internal.syntax;

import dev.steppe.jobspec.internal.source.HclError;
import dev.steppe.jobspec.internal.source.HclLimits;
import dev.steppe.jobspec.internal.source.Span;
import dev.steppe.jobspec.internal.value.Value;
import dev.steppe.model.Problems;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Parses expressions, by precedence climbing. */
final class ExpressionParser {
    private static final List<Operator> OPERATORS = List.of(Operator.values());

    final TemplateParser templates;
    private final CollectionParser collections;
    private final Lexer lexer;

    ExpressionParser(Lexer lexer) {
        this.lexer = lexer;
        templates = new TemplateParser(lexer, this);
        collections = new CollectionParser(lexer, this);
    }

    Expr expression() {
        Expr condition = binary(0);
        if (!lexer.accept("?")) {
            return condition;
        }
        Expr then = lexer.nested(this::expression);
        lexer.expect(":", "\":\" and the result for a false condition");
        Expr otherwise = lexer.nested(this::expression);
        return new Expr.Conditional(condition.span().to(otherwise.span()), condition, then, otherwise);
    }

    /** What follows the keyword {@code for}. */
    Expr.Loop loop() {
        String first = lexer.identifier("a name after \"for\"").text();
        String second = lexer.accept(",") ? lexer.identifier("a second name").text() : null;
        if (!lexer.acceptKeyword("in")) {
            throw lexer.unexpected("\"in\"");
        }
        return second == null ? new Expr.Loop(null, first, expression()) : new Expr.Loop(first, second, expression());
    }

    private Expr binary(int above) {
        Expr left = unary();
        for (Operator next = nextOperator(); next != null && next.precedence > above; next = nextOperator()) {
            lexer.advance(next.symbol.length());
            Expr right = binary(next.precedence);
            left = new Expr.Binary(left.span().to(right.span()), next, left, right);
        }
        return left;
    }

    private @Nullable Operator nextOperator() {
        lexer.skipSpace();
        for (Operator operator : OPERATORS) {
            if (lexer.touches(operator.symbol)) {
                return operator;
            }
        }
        return null;
    }

    private Expr unary() {
        lexer.countElement();
        int start = lexer.skipSpace();
        boolean negates = lexer.accept("-");
        if (!negates && !lexer.accept("!")) {
            return steps(term());
        }
        Expr operand = lexer.nested(this::unary);
        Span span = lexer.spanOf(start, 1).to(operand.span());
        return negates
                ? new Expr.Binary(span, Operator.MINUS, new Expr.Literal(span, Value.of(0)), operand)
                : new Expr.Not(span, operand);
    }

    private Expr term() {
        int start = lexer.skipSpace();
        if (lexer.seesDigit(0) || (lexer.touches(".") && lexer.seesDigit(1))) {
            return lexer.number();
        }
        if (lexer.touches("\"")) {
            return templates.quoted();
        }
        if (lexer.touches("<<")) {
            return templates.heredoc();
        }
        if (lexer.accept("(")) {
            return enclosed(")");
        }
        if (lexer.accept("[")) {
            return lexer.nested(true, () -> collections.tuple(start));
        }
        if (lexer.accept("{")) {
            return lexer.nested(false, () -> collections.object(start));
        }
        if (lexer.touches("${")) {
            throw HclError.of(lexer.spanOf(start, 2), "${...} belongs inside a string; put it in double quotes");
        }
        return named(lexer.identifier("a value"));
    }

    private Expr named(Span name) {
        if (lexer.accept("(")) {
            return lexer.nested(true, () -> call(name));
        }
        return switch (name.text()) {
            case "true" -> new Expr.Literal(name, Value.of(true));
            case "false" -> new Expr.Literal(name, Value.of(false));
            case "null" -> new Expr.Literal(name, Value.ofNull());
            default -> new Expr.Variable(name, name.text());
        };
    }

    private Expr enclosed(String closer) {
        return lexer.nested(true, () -> {
            Expr inner = expression();
            lexer.expect(closer, '"' + closer + '"');
            return inner;
        });
    }

    private Expr call(Span name) {
        List<Expr> arguments = new ArrayList<>();
        boolean expands = false;
        while (!lexer.sees(")")) {
            arguments.add(expression());
            expands = lexer.accept("...");
            if (expands || !lexer.accept(",")) {
                break;
            }
        }
        lexer.expect(")", "\",\" or \")\" in the call of " + Problems.quote(name.text()));
        return new Expr.Call(lexer.spanFrom(name.start()), name, arguments, expands);
    }

    /** Attributes, indexes and splats after a term. {@code [*]} maps all later steps, {@code .*} only dotted ones. */
    private Expr steps(Expr term) {
        int start = term.span().start();
        Expr result = term;
        for (int count = 1; seesDot() || lexer.sees("["); count++) {
            HclLimits.requireNesting(count);
            if (lexer.accept(".*")) {
                Expr each = dottedSteps(splatItem());
                result = new Expr.Splat(lexer.spanOf(start, 0).to(each.span()), result, each);
            } else if (!lexer.accept("[")) {
                result = dotted(result);
            } else if (lexer.accept("*")) {
                lexer.expect("]", "\"]\"");
                Expr each = lexer.nested(() -> steps(splatItem()));
                result = new Expr.Splat(lexer.spanOf(start, 0).to(each.span()), result, each);
            } else {
                Expr key = enclosed("]");
                result = new Expr.Index(lexer.spanFrom(start), result, key);
            }
        }
        return result;
    }

    private Expr dottedSteps(Expr item) {
        Expr result = item;
        for (int count = 1; seesDot() && !lexer.touches(".*"); count++) {
            HclLimits.requireNesting(count);
            result = dotted(result);
        }
        return result;
    }

    private Expr splatItem() {
        return new Expr.Variable(lexer.spanFrom(lexer.position()), Expr.SPLAT_ITEM);
    }

    private boolean seesDot() {
        return lexer.sees(".") && !lexer.touches("...");
    }

    private Expr dotted(Expr target) {
        lexer.countElement();
        lexer.advance(1);
        int start = lexer.position();
        lexer.skipDigits();
        Span key = lexer.position() > start ? lexer.spanFrom(start) : lexer.identifier("a name after the dot");
        return new Expr.Index(target.span().to(key), target, new Expr.Literal(key, Value.of(key.text())));
    }
}
