package dev.steppe.gotemplate;

import dev.steppe.gotemplate.SyntaxTree.Command;
import dev.steppe.gotemplate.SyntaxTree.Expression;
import dev.steppe.gotemplate.SyntaxTree.Flow;
import dev.steppe.gotemplate.SyntaxTree.Pipeline;
import dev.steppe.gotemplate.SyntaxTree.Statement;
import dev.steppe.gotemplate.TemplateToken.Kind;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Builds a template's syntax tree. Unknown functions and variables are errors here, even in a branch that is never
 * taken.
 */
final class TemplateParser {
    private final List<TemplateToken> tokens;
    private final Consumer<String> requireFunction;
    private final Map<String, List<Statement>> definitions = new HashMap<>();
    private SequencedSet<String> declared = new LinkedHashSet<>(Set.of("$"));
    private int position;
    private int depth;
    private int loopDepth;

    record Parsed(List<Statement> body, Map<String, List<Statement>> definitions) {}

    private TemplateParser(List<TemplateToken> tokens, Consumer<String> requireFunction) {
        this.tokens = tokens;
        this.requireFunction = requireFunction;
    }

    static Parsed parse(List<TemplateToken> tokens, Consumer<String> requireFunction) {
        TemplateParser parser = new TemplateParser(tokens, requireFunction);
        try {
            List<Statement> body = parser.statements();
            if (parser.peek(0).kind() != Kind.END) {
                throw TemplateException.at(
                        parser.peek(0).line(), "unexpected {{" + parser.peek(1).text() + "}}");
            }
            return new Parsed(body, parser.definitions);
        } catch (TemplateException e) {
            throw e.at(parser.peek(-1).line());
        }
    }

    /** Reads up to the end of the text, an {@code else} or an {@code end}. */
    private List<Statement> statements() {
        List<Statement> body = new ArrayList<>();
        while (peek(0).kind() != Kind.END && !nextActionIs("end") && !nextActionIs("else")) {
            TemplateToken token = next();
            if (token.kind() == Kind.TEXT) {
                body.add(new SyntaxTree.Verbatim(token.line(), token.text()));
            } else if (acceptWord("define")) {
                String name = templateName();
                define(name);
            } else {
                body.add(action(token.line()));
            }
        }
        return body;
    }

    private Statement action(int line) {
        String word = peek(0).kind() == Kind.NAME ? peek(0).text() : "";
        return switch (word) {
            case "if", "with", "range" -> control(line);
            case "template", "block" -> include(line);
            case "break", "continue" -> jump(line);
            default -> {
                Pipeline pipeline = pipeline(1);
                expect(Kind.CLOSE);
                yield new SyntaxTree.Print(line, pipeline);
            }
        };
    }

    private Statement control(int line) {
        String word = next().text();
        int isLoop = word.equals("range") ? 1 : 0;
        TemplateRenderBudget.requireDepth(++depth);
        int declaredOutside = declared.size();
        Pipeline pipeline = pipeline(1 + isLoop);
        expect(Kind.CLOSE);
        loopDepth += isLoop;
        List<Statement> body = statements();
        loopDepth -= isLoop;
        List<Statement> otherwise = otherwise(word, line);
        while (declared.size() > declaredOutside) {
            declared.removeLast();
        }
        depth--;
        return isLoop == 1
                ? new SyntaxTree.Range(line, pipeline, body, otherwise)
                : new SyntaxTree.Conditional(line, word.equals("with"), pipeline, body, otherwise);
    }

    private List<Statement> otherwise(String word, int line) {
        List<Statement> otherwise = List.of();
        if (nextActionIs("else")) {
            position += 2;
            if (isWord(peek(0), "if") || isWord(peek(0), "with")) {
                return List.of(control(peek(0).line())); // the chain shares one end
            }
            expect(Kind.CLOSE);
            otherwise = statements();
        }
        end(word, line);
        return otherwise;
    }

    private void end(String word, int line) {
        if (!nextActionIs("end")) {
            throw TemplateException.at(line, "this {{" + word + "}} has no {{end}}");
        }
        position += 2;
        expect(Kind.CLOSE);
    }

    private Statement include(int line) {
        boolean defines = next().text().equals("block");
        String name = templateName();
        Expression argument = peek(0).kind() == Kind.CLOSE ? new SyntaxTree.Constant(null) : pipeline(1);
        if (defines) {
            define(name);
        } else {
            expect(Kind.CLOSE);
        }
        return new SyntaxTree.Include(line, name, argument);
    }

    private void define(String name) {
        int line = expect(Kind.CLOSE).line();
        SequencedSet<String> outerVariables = declared;
        int outerLoops = loopDepth;
        declared = new LinkedHashSet<>(Set.of("$"));
        loopDepth = 0;
        TemplateRenderBudget.requireDepth(++depth);
        List<Statement> body = statements();
        end("define", line);
        definitions.put(name, body);
        depth--;
        declared = outerVariables;
        loopDepth = outerLoops;
    }

    private String templateName() {
        if (next().value() instanceof String name) {
            return name;
        }
        throw new TemplateException("expected a template's name in quotes");
    }

    private Statement jump(int line) {
        String word = next().text();
        expect(Kind.CLOSE);
        if (loopDepth == 0) {
            throw new TemplateException("{{" + word + "}} outside {{range}}");
        }
        return new SyntaxTree.Jump(line, word.equals("break") ? Flow.BREAK : Flow.CONTINUE);
    }

    private Pipeline pipeline(int mostVariables) {
        List<String> variables = new ArrayList<>();
        boolean declares = false;
        if (peek(0).kind() == Kind.VARIABLE
                && Set.of(Kind.DECLARE, Kind.ASSIGN, Kind.COMMA).contains(peek(1).kind())) {
            do {
                variables.add(expect(Kind.VARIABLE).text());
            } while (variables.size() < mostVariables && accept(Kind.COMMA));
            declares = accept(Kind.DECLARE);
            if (!declares) {
                expect(Kind.ASSIGN);
                variables.forEach(this::requireDeclared);
            }
        }
        List<Command> commands = new ArrayList<>();
        do {
            commands.add(command());
        } while (accept(Kind.PIPE));
        declared.addAll(variables);
        return new Pipeline(variables, declares, commands);
    }

    private Command command() {
        Expression head = operand();
        List<Expression> arguments = new ArrayList<>();
        while (!Set.of(Kind.PIPE, Kind.CLOSE, Kind.RIGHT_PAREN).contains(peek(0).kind())) {
            if (!peek(0).precededBySpace()) {
                throw unexpected(next());
            }
            arguments.add(operand());
        }
        return new Command(head, arguments);
    }

    private Expression operand() {
        Expression operand = term(next());
        for (int chained = 1; peek(0).kind() == Kind.FIELD && !peek(0).precededBySpace(); chained++) {
            TemplateRenderBudget.requireDepth(chained);
            operand = new SyntaxTree.Field(operand, next().text().substring(1));
        }
        return operand;
    }

    private Expression term(TemplateToken token) {
        return switch (token.kind()) {
            case LITERAL -> new SyntaxTree.Constant(token.value());
            case DOT -> new SyntaxTree.Dot();
            case FIELD ->
                new SyntaxTree.Field(new SyntaxTree.Dot(), token.text().substring(1));
            case VARIABLE -> {
                requireDeclared(token.text());
                yield new SyntaxTree.Variable(token.text());
            }
            case NAME -> named(token.text());
            case LEFT_PAREN -> parenthesised();
            default -> throw unexpected(token);
        };
    }

    private Expression parenthesised() {
        TemplateRenderBudget.requireDepth(++depth);
        Pipeline inner = pipeline(1);
        expect(Kind.RIGHT_PAREN);
        depth--;
        return inner;
    }

    private Expression named(String name) {
        return switch (name) {
            case "true", "false" -> new SyntaxTree.Constant(name.equals("true"));
            case "nil" -> new SyntaxTree.Constant(null);
            default -> {
                requireFunction.accept(name);
                yield new SyntaxTree.Function(name);
            }
        };
    }

    private void requireDeclared(String name) {
        if (!declared.contains(name)) {
            throw new TemplateException("undefined variable " + TemplateException.quote(name));
        }
    }

    private boolean nextActionIs(String word) {
        return peek(0).kind() == Kind.OPEN && isWord(peek(1), word);
    }

    private static boolean isWord(TemplateToken token, String word) {
        return token.kind() == Kind.NAME && token.text().equals(word);
    }

    private boolean acceptWord(String word) {
        return isWord(peek(0), word) && accept(Kind.NAME);
    }

    private boolean accept(Kind kind) {
        boolean found = peek(0).kind() == kind;
        position += found ? 1 : 0;
        return found;
    }

    private TemplateToken expect(Kind kind) {
        TemplateToken token = next();
        if (token.kind() != kind) {
            throw unexpected(token);
        }
        return token;
    }

    private static TemplateException unexpected(TemplateToken token) {
        return TemplateException.at(
                token.line(),
                token.text().isEmpty()
                        ? "the action ends too soon"
                        : "unexpected " + TemplateException.quote(token.text()));
    }

    private TemplateToken next() {
        position++;
        return peek(-1);
    }

    private TemplateToken peek(int ahead) {
        return tokens.get(Math.clamp((long) position + ahead, 0, tokens.size() - 1));
    }
}
