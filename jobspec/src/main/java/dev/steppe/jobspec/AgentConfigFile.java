package dev.steppe.jobspec;

import dev.steppe.jobspec.internal.eval.BareWords;
import dev.steppe.jobspec.internal.eval.EvaluationScope;
import dev.steppe.jobspec.internal.eval.ExpressionEvaluator;
import dev.steppe.jobspec.internal.source.HclError;
import dev.steppe.jobspec.internal.source.SourceSpan;
import dev.steppe.jobspec.internal.source.SourceText;
import dev.steppe.jobspec.internal.syntax.HclBody;
import dev.steppe.jobspec.internal.syntax.HclDialect;
import dev.steppe.jobspec.internal.syntax.HclExpression;
import dev.steppe.jobspec.internal.syntax.HclParser;
import dev.steppe.jobspec.internal.value.HclValue;
import dev.steppe.jobspec.internal.value.NumberValue;
import java.util.ArrayList;
import java.util.List;

/** Reads a Nomad agent's configuration file, in HCL or JSON, as a flat list. What its names mean is not checked. */
public final class AgentConfigFile {
    /**
     * One value, or one list of values, as it was typed.
     *
     * @param path the names and labels of the blocks around it, then its own name
     */
    public record Entry(List<String> path, List<String> values, int line) {}

    private final List<Entry> entries = new ArrayList<>();
    private final ExpressionEvaluator evaluator = new ExpressionEvaluator(null);
    private final String text;
    private int counted;
    private int line = 1;

    private AgentConfigFile(String text) {
        this.text = text;
    }

    /** @throws JobFileException if the text has a mistake or is beyond the limits */
    public static List<Entry> parse(String name, String text) {
        try {
            SourceText source = new SourceText(name, text);
            HclBody body = HclParser.parseFile(source, source.looksLikeJson() ? HclDialect.JSON : HclDialect.HCL1);
            BareWords.refuse(body);
            AgentConfigFile file = new AgentConfigFile(source.text());
            file.addBody(List.of(), body);
            return file.entries;
        } catch (HclError e) {
            throw new JobFileException(e.getMessage());
        }
    }

    private void addBody(List<String> outer, HclBody body) {
        for (HclBody.Item item : body.items()) {
            List<String> path = new ArrayList<>(outer);
            path.add(item.name());
            switch (item) {
                case HclBody.Attribute attribute -> addValue(path, attribute.value());
                case HclBody.Block block -> {
                    path.addAll(block.labels());
                    if (block.body().items().isEmpty() && !block.labels().isEmpty()) {
                        entries.add(new Entry(path, List.of(), lineOf(block.span())));
                    }
                    addBody(path, block.body());
                }
            }
        }
    }

    private void addValue(List<String> path, HclExpression value) {
        List<HclExpression> items = value instanceof HclExpression.Tuple tuple ? tuple.items() : List.of(value);
        if (!items.isEmpty() && items.stream().allMatch(HclExpression.ObjectLiteral.class::isInstance)) {
            items.forEach(item -> addBody(path, HclBody.of((HclExpression.ObjectLiteral) item)));
        } else if (!(value instanceof HclExpression.Literal(SourceSpan _, HclValue.Null _))) {
            entries.add(new Entry(path, items.stream().map(this::asTyped).toList(), lineOf(value.span())));
        }
    }

    private String asTyped(HclExpression value) {
        return value instanceof HclExpression.Literal(SourceSpan span, NumberValue _)
                ? span.text()
                : evaluator.evaluate(value, EvaluationScope.EMPTY, HclValue::asText);
    }

    /** Entries come in the order written, so the text is counted only once. */
    private int lineOf(SourceSpan span) {
        for (; counted < span.start(); counted++) {
            line += text.charAt(counted) == '\n' ? 1 : 0;
        }
        return line;
    }
}
