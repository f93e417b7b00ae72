package dev.steppe.jobspec.internal.eval;

import dev.steppe.jobspec.internal.source.HclError;
import dev.steppe.jobspec.internal.source.Source;
import dev.steppe.jobspec.internal.source.Span;
import dev.steppe.jobspec.internal.syntax.Body;
import dev.steppe.jobspec.internal.syntax.Expr;
import dev.steppe.jobspec.internal.syntax.HclParser;
import dev.steppe.jobspec.internal.value.Sequence;
import dev.steppe.jobspec.internal.value.Type;
import dev.steppe.jobspec.internal.value.Value;
import dev.steppe.model.Problems;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Reads an expression such as {@code list(string)} as the type that it spells. */
final class TypeExpressions {
    private static final Type ANY = Type.Simple.ANY;
    private static final List<String> NAMES =
            List.of("string", "number", "bool", "any", "list", "set", "map", "object", "tuple");

    private TypeExpressions() {}

    static Type read(Expr expr) {
        return switch (expr) {
            case Expr.Variable(Span span, String name) -> keyword(name, span);
            case Expr.Call call
            when call.arguments().size() == 1 ->
                constructor(call, call.arguments().getFirst());
            // HCL's JSON syntax can only give a type as a string.
            case Expr.Literal(Span _, Value.Text(String text))
            when !text.contains("\"") && !text.contains("<<") ->
                read(HclParser.parseExpression(new Source("the type " + Problems.quote(text), text)));
            default -> throw notAType(expr);
        };
    }

    private static Type keyword(String name, Span span) {
        return switch (name) {
            case "string" -> Type.Simple.STRING;
            case "number" -> Type.Simple.NUMBER;
            case "bool" -> Type.Simple.BOOL;
            case "any" -> ANY;
            case "list" -> new Type.SequenceOf(Sequence.Kind.LIST, ANY);
            case "set" -> new Type.SequenceOf(Sequence.Kind.SET, ANY);
            case "map" -> new Type.MapOf(ANY);
            default -> throw HclError.unknown("there is no type", name, NAMES).at(span);
        };
    }

    private static Type constructor(Expr.Call call, Expr argument) {
        return switch (call.name()) {
            case "list" -> new Type.SequenceOf(Sequence.Kind.LIST, read(argument));
            case "set" -> new Type.SequenceOf(Sequence.Kind.SET, read(argument));
            case "map" -> new Type.MapOf(read(argument));
            case "tuple" -> {
                if (!(argument instanceof Expr.Tuple tuple)) {
                    throw notAType(call);
                }
                yield new Type.TupleOf(
                        tuple.items().stream().map(TypeExpressions::read).toList());
            }
            case "object" -> object(call, argument);
            default -> throw notAType(call);
        };
    }

    private static Type object(Expr.Call call, Expr argument) {
        if (!(argument instanceof Expr.ObjectLiteral object)) {
            throw notAType(call);
        }
        Map<String, Type> attributes = new TreeMap<>();
        Body.of(object).attributes().forEach(it -> attributes.put(it.name(), read(it.value())));
        return new Type.ObjectOf(attributes);
    }

    private static HclError notAType(Expr expr) {
        return HclError.of(
                expr.span(),
                "expected a type: string, number, bool, any, list(T), set(T), map(T), tuple([T]) or object({a = T})");
    }
}
