package dev.steppe.jobspec.internal.eval;

import dev.steppe.jobspec.internal.source.HclError;
import dev.steppe.jobspec.internal.syntax.HclBody;
import dev.steppe.jobspec.internal.syntax.HclExpression;

/**
 * In a job, an unknown name is left for the agent to fill in. In a file of plain values it is text whose quotes were
 * forgotten, and would become {@code ${name}}.
 */
public final class BareWords {
    private BareWords() {}

    public static void refuse(HclBody body) {
        for (HclBody.Item item : body.items()) {
            switch (item) {
                case HclBody.Attribute attribute -> refuse(attribute.value());
                case HclBody.Block block -> refuse(block.body());
            }
        }
    }

    static void refuse(HclExpression value) {
        HclExpression root = value;
        while (root instanceof HclExpression.Index index) {
            root = index.target();
        }
        switch (root) {
            case HclExpression.Variable _ ->
                throw HclError.of(value.span(), "this text has no quotes; put it between \" and \"");
            case HclExpression.Tuple tuple -> tuple.items().forEach(BareWords::refuse);
            case HclExpression.ObjectLiteral object -> object.entries().forEach(entry -> refuse(entry.value()));
            default -> {}
        }
    }
}
