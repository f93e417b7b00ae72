package dev.steppe.gotemplate;

import dev.steppe.gotemplate.SyntaxTree.Expression;
import dev.steppe.gotemplate.SyntaxTree.Pipeline;
import dev.steppe.gotemplate.SyntaxTree.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds the calls in every branch of a template without rendering it, with those arguments that are known strings. */
public final class TemplateCallFinder {
    /** Hears of each call. An argument or a result is null if only rendering can tell it. */
    public interface Visitor {
        @Nullable
        String call(String function, List<@Nullable String> arguments);
    }

    private final Visitor visitor;
    private final Map<String, @Nullable String> variables = new HashMap<>();

    TemplateCallFinder(Visitor visitor) {
        this.visitor = visitor;
    }

    void visit(List<Statement> body) {
        for (Statement statement : body) {
            switch (statement) {
                case SyntaxTree.Print print -> evaluate(print.pipeline());
                case SyntaxTree.Include include -> evaluate(include.argument());
                case SyntaxTree.Conditional conditional -> {
                    evaluate(conditional.pipeline());
                    visit(conditional.body());
                    visit(conditional.otherwise());
                }
                case SyntaxTree.Range range -> {
                    evaluate(range.pipeline());
                    range.pipeline().variables().forEach(variables::remove);
                    visit(range.body());
                    visit(range.otherwise());
                }
                case SyntaxTree.Verbatim _, SyntaxTree.Jump _ -> {}
            }
        }
    }

    private @Nullable String evaluate(Expression expression) {
        return switch (expression) {
            case SyntaxTree.Constant(String text) -> text;
            case SyntaxTree.Variable(String name) -> variables.get(name);
            case SyntaxTree.Function(String name) -> visitor.call(name, List.of());
            case Pipeline pipeline -> pipe(pipeline);
            case SyntaxTree.Field field -> {
                Expression target = field;
                while (target instanceof SyntaxTree.Field outer) {
                    target = outer.target();
                }
                evaluate(target);
                yield null;
            }
            case SyntaxTree.Constant _, SyntaxTree.Dot _ -> null;
        };
    }

    private @Nullable String pipe(Pipeline pipeline) {
        String value = null;
        boolean piped = false;
        for (SyntaxTree.Command command : pipeline.commands()) {
            List<@Nullable String> arguments = new ArrayList<>();
            command.arguments().forEach(argument -> arguments.add(evaluate(argument)));
            if (piped) {
                arguments.add(value);
            }
            value = command.head() instanceof SyntaxTree.Function(String name)
                    ? visitor.call(name, arguments)
                    : evaluate(command.head());
            piped = true;
        }
        for (String name : pipeline.variables()) {
            variables.put(name, pipeline.declares() ? value : null); // an assignment may be in a branch
        }
        return value;
    }
}
