package dev.steppe.gotemplate;

import dev.steppe.gotemplate.SyntaxTree.Command;
import dev.steppe.gotemplate.SyntaxTree.Expression;
import dev.steppe.gotemplate.SyntaxTree.Flow;
import dev.steppe.gotemplate.SyntaxTree.Pipeline;
import dev.steppe.gotemplate.SyntaxTree.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Walks a template's syntax tree to render it once. An instance is not reused, and is not thread-safe. */
final class TemplateInterpreter {
    /** The limit on nested statements, calls and fields together. It is far below what a thread's stack holds. */
    private static final int MAX_EVALUATION_DEPTH = 400;

    private final Map<String, List<Statement>> definitions;
    private final FunctionRegistry functions;
    private final boolean failOnMissingKey;
    private final TemplateRenderBudget budget;
    private final Object scratch = TemplateScratchStore.create();
    private VariableScope scope = new VariableScope(null);
    private BoundedStringBuilder out = new BoundedStringBuilder();
    private int depth;

    TemplateInterpreter(
            Map<String, List<Statement>> definitions,
            FunctionRegistry functions,
            boolean failOnMissingKey,
            TemplateRenderBudget budget) {
        this.budget = budget;
        this.definitions = definitions;
        this.functions = functions;
        this.failOnMissingKey = failOnMissingKey;
    }

    TemplateLimitsAndHints host() {
        return functions.host();
    }

    TemplateRenderBudget budget() {
        return budget;
    }

    Object scratch() {
        return scratch;
    }

    String render(String name, @Nullable Object dot) {
        List<Statement> body = definitions.get(name);
        if (body == null) {
            throw new TemplateException("no template is defined as " + TemplateException.quote(name)
                    + host().didYouMean(name, definitions.keySet()));
        }
        return render(body, dot);
    }

    String render(List<Statement> body, @Nullable Object dot) {
        VariableScope outerScope = scope;
        BoundedStringBuilder outerOut = out;
        scope = new VariableScope(null);
        scope.declare("$", dot);
        out = new BoundedStringBuilder();
        run(body, dot);
        String rendered = out.toString();
        scope = outerScope;
        out = outerOut;
        return rendered;
    }

    private Flow run(List<Statement> body, @Nullable Object dot) {
        descend();
        Flow flow = Flow.NEXT;
        for (int i = 0; i < body.size() && flow == Flow.NEXT; i++) {
            try {
                budget.chargeStep();
                flow = run(body.get(i), dot);
            } catch (TemplateException e) {
                throw e.at(body.get(i).line());
            }
        }
        depth--;
        return flow;
    }

    private Flow run(Statement statement, @Nullable Object dot) {
        return switch (statement) {
            case SyntaxTree.Verbatim verbatim -> write(verbatim.text());
            case SyntaxTree.Print print -> {
                Object value = evaluate(print.pipeline(), dot);
                boolean silent = !print.pipeline().variables().isEmpty();
                yield write(silent ? "" : value == null ? "<no value>" : GoValuePrinter.print(value));
            }
            case SyntaxTree.Conditional conditional -> scoped(() -> runConditional(conditional, dot));
            case SyntaxTree.Range range -> scoped(() -> range(range, dot));
            case SyntaxTree.Include include -> write(render(include.name(), evaluate(include.argument(), dot)));
            case SyntaxTree.Jump jump -> jump.flow();
        };
    }

    private Flow write(String text) {
        budget.chargeForValue(text);
        out.add(text);
        return Flow.NEXT;
    }

    private Flow scoped(Supplier<Flow> body) {
        VariableScope outer = scope;
        scope = new VariableScope(outer);
        Flow flow = body.get();
        scope = outer;
        return flow;
    }

    private Flow runConditional(SyntaxTree.Conditional conditional, @Nullable Object dot) {
        Object value = evaluate(conditional.pipeline(), dot);
        return TemplateValueOperations.isTrue(value)
                ? run(conditional.body(), conditional.movesDot() ? value : dot)
                : run(conditional.otherwise(), dot);
    }

    private Flow range(SyntaxTree.Range range, @Nullable Object dot) {
        Object subject = evaluate(range.pipeline(), dot);
        Map<String, ?> map = TemplateValueOperations.asMap(subject);
        List<?> items = map == null ? TemplateValueOperations.list(subject) : new ArrayList<>(map.values());
        List<String> keys = map == null ? null : List.copyOf(map.keySet());
        List<String> variables = range.pipeline().variables();
        budget.charge(items.size());
        for (int i = 0; i < items.size(); i++) {
            Object item = items.get(i);
            if (variables.size() == 2) {
                scope.assign(variables.getFirst(), keys == null ? (Object) (long) i : keys.get(i));
            }
            if (!variables.isEmpty()) {
                scope.assign(variables.getLast(), item);
            }
            if (scoped(() -> run(range.body(), item)) == Flow.BREAK) {
                break;
            }
        }
        return items.isEmpty() ? run(range.otherwise(), dot) : Flow.NEXT;
    }

    private @Nullable Object evaluate(Expression expression, @Nullable Object dot) {
        return apply(new Command(expression, List.of()), dot, List.of());
    }

    private @Nullable Object apply(Command command, @Nullable Object dot, List<@Nullable Object> piped) {
        Expression head = command.head();
        boolean callable = head instanceof SyntaxTree.Function || head instanceof SyntaxTree.Field;
        if (!callable && (!piped.isEmpty() || !command.arguments().isEmpty())) {
            throw new TemplateException("can't give an argument to a value that is not a function");
        }
        descend();
        Object value = switch (head) {
            case SyntaxTree.Constant constant -> constant.value();
            case SyntaxTree.Dot _ -> dot;
            case SyntaxTree.Variable variable -> scope.get(variable.name());
            case Pipeline pipeline -> pipe(pipeline, dot);
            case SyntaxTree.Field field ->
                member(evaluate(field.target(), dot), field.name(), arguments(command, dot, piped));
            case SyntaxTree.Function(String name)
            when FunctionRegistry.LAZY.contains(name) -> shortCircuit(name.equals("or"), command, dot, piped);
            case SyntaxTree.Function(String name) -> call(name, functions.get(name), arguments(command, dot, piped));
        };
        depth--;
        return value;
    }

    private @Nullable Object pipe(Pipeline pipeline, @Nullable Object dot) {
        List<@Nullable Object> piped = new ArrayList<>();
        for (Command command : pipeline.commands()) {
            Object value = apply(command, dot, piped);
            piped.clear();
            piped.add(value);
        }
        for (String name : pipeline.variables()) {
            if (pipeline.declares()) {
                scope.declare(name, piped.getFirst());
            } else {
                scope.assign(name, piped.getFirst());
            }
        }
        return piped.getFirst();
    }

    private List<@Nullable Object> arguments(Command command, @Nullable Object dot, List<@Nullable Object> piped) {
        List<@Nullable Object> values = new ArrayList<>();
        for (Expression argument : command.arguments()) {
            values.add(evaluate(argument, dot));
        }
        values.addAll(piped);
        return values;
    }

    /** {@code and} and {@code or} stop at the argument that decides, and give that argument. */
    private @Nullable Object shortCircuit(
            boolean truth, Command command, @Nullable Object dot, List<@Nullable Object> piped) {
        if (command.arguments().isEmpty() && piped.isEmpty()) {
            throw new TemplateException((truth ? "or" : "and") + " needs at least 1 argument");
        }
        Object value = null;
        for (Expression argument : command.arguments()) {
            value = evaluate(argument, dot);
            if (TemplateValueOperations.isTrue(value) == truth) {
                return value;
            }
        }
        return piped.isEmpty() ? value : piped.getFirst();
    }

    private @Nullable Object member(@Nullable Object target, String name, List<@Nullable Object> arguments) {
        Object member = TemplateValueOperations.member(target, name, failOnMissingKey, host());
        if (member instanceof TemplateFunction method) {
            return call(name, method, arguments);
        }
        if (!arguments.isEmpty()) {
            throw new TemplateException(name + " is not a method, but has arguments");
        }
        return member;
    }

    private @Nullable Object call(String name, TemplateFunction function, List<@Nullable Object> arguments) {
        for (Object argument : arguments) {
            budget.charge(argument instanceof String text ? text.length() : 0);
        }
        Object result = function.call(new FunctionArguments(name, arguments, this));
        budget.chargeForValue(result);
        return result;
    }

    private void descend() {
        budget.chargeStep();
        if (++depth > MAX_EVALUATION_DEPTH) {
            throw new TemplateException("templates call each other too deeply; look for recursion without end");
        }
    }
}
