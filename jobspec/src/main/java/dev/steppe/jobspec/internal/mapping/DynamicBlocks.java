package dev.steppe.jobspec.internal.mapping;

import dev.steppe.jobspec.internal.eval.Evaluator;
import dev.steppe.jobspec.internal.eval.Scope;
import dev.steppe.jobspec.internal.source.HclError;
import dev.steppe.jobspec.internal.source.HclLimits;
import dev.steppe.jobspec.internal.source.Span;
import dev.steppe.jobspec.internal.syntax.Body;
import dev.steppe.jobspec.internal.syntax.Expr;
import dev.steppe.jobspec.internal.value.Indexing;
import dev.steppe.jobspec.internal.value.Mapping;
import dev.steppe.jobspec.internal.value.Value;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;

/** Expands {@code dynamic} blocks into the blocks that they stand for. */
final class DynamicBlocks {
    static final String KEYWORD = "dynamic";
    private static final Set<String> PARTS = Set.of("for_each", "iterator", "labels", "content");

    private DynamicBlocks() {}

    /** Hands over the item itself or, if it is dynamic, each block that it makes with the scope of that block. */
    static void expand(Body.Item item, Scope scope, Evaluator evaluator, BiConsumer<Body.Item, Scope> action) {
        if (item.name().equals(KEYWORD) && (item instanceof Body.Block || isJson(item))) {
            item.asBlocks(1).forEach(dynamic -> repeat(dynamic, scope, evaluator, action));
        } else {
            action.accept(item, scope);
        }
    }

    private static boolean isJson(Body.Item item) {
        return item.span().source().looksLikeJson();
    }

    private static void repeat(
            Body.Block dynamic, Scope scope, Evaluator evaluator, BiConsumer<Body.Item, Scope> action) {
        Body body = dynamic.body();
        body.items().forEach(evaluator::visit);
        body.allowOnly("a dynamic block", PARTS);
        List<Body.Block> content = body.blocks("content", 0);
        Optional<Expr> source = body.attribute("for_each");
        if (content.size() != 1 || source.isEmpty()) {
            throw HclError.of(dynamic.span(), "a dynamic block needs a for_each argument and one content block");
        }
        String name = dynamic.labels().getFirst();
        String iterator =
                body.attribute("iterator").map(DynamicBlocks::iteratorName).orElse(name);
        Optional<Expr> labels = body.attribute("labels");
        Indexing.forEach(evaluator.evaluate(source.get(), scope, Indexing::requireCollection), (key, value) -> {
            evaluator.budget().read(key.size());
            Scope inner = scope.with(iterator, Mapping.object(Map.of("key", key, "value", value)));
            List<String> texts = labels.map(it -> evaluator.evaluate(it, inner, DynamicBlocks::texts))
                    .orElse(List.of());
            action.accept(
                    new Body.Block(
                            dynamic.span(), name, texts, content.getFirst().body()),
                    inner);
        });
    }

    private static List<String> texts(Value labels) {
        HclLimits.requireNesting(labels.asList().size());
        return labels.asList().stream().map(Value::asText).toList();
    }

    private static String iteratorName(Expr expr) {
        return switch (expr) {
            case Expr.Variable variable -> variable.name();
            case Expr.Literal(Span _, Value.Text(String name)) -> name;
            default -> throw HclError.of(expr.span(), "an iterator is a plain name, as in iterator = item");
        };
    }
}
