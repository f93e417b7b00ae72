package dev.steppe.jobspec.internal.syntax;

import dev.steppe.jobspec.internal.source.HclError;
import dev.steppe.jobspec.internal.source.ShellSyntax;
import dev.steppe.jobspec.internal.source.SourceSpan;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Function;

/** Cuts quoted strings and heredocs into pieces, which {@link StringTemplateBuilder} makes into an expression. */
final class StringTemplateParser {
    private static final String ESCAPE_HINT = "for a literal ${ write $${, and for a literal %{ write %%{";

    private final HclLexer lexer;
    private final ExpressionParser expressions;

    StringTemplateParser(HclLexer lexer, ExpressionParser expressions) {
        this.lexer = lexer;
        this.expressions = expressions;
    }

    HclExpression quoted() {
        int start = lexer.position();
        lexer.advance(1);
        StringTemplateBuilder template = new StringTemplateBuilder(lexer);
        int openBraces = 0; // HCL1 leaves ${...} as it is, quotes and all
        while (!lexer.nextIs("\"") || openBraces > 0) {
            if (lexer.atEnd() || lexer.nextIs("\n")) {
                throw HclError.of(
                        lexer.spanOf(start, 1),
                        "this string is not closed on its line; for several lines use a heredoc (<<EOF)");
            }
            if (lexer.dialect == HclDialect.HCL1 && (openBraces > 0 || lexer.nextIs("${"))) {
                openBraces += lexer.nextIs("${") ? 1 : lexer.nextIs("}") ? -1 : 0;
                readNext(template);
            } else if (lexer.nextIs("\\")) {
                template.append(escape());
            } else {
                readNext(template);
            }
        }
        lexer.advance(1);
        return template.build(lexer.spanFrom(start));
    }

    HclExpression heredoc() {
        int start = lexer.position();
        boolean indented = lexer.nextIs("<<-");
        lexer.advance(indented ? 3 : 2);
        String marker = lexer.identifier("a marker such as EOF after <<").text();
        SourceSpan opening = lexer.spanFrom(start);
        if (!lexer.restOfLine().isBlank()) {
            throw HclError.of(opening, "the text of a heredoc begins on the line after its marker");
        }
        lexer.advance(lexer.restOfLine().length() + 1);
        StringTemplateBuilder template = new StringTemplateBuilder(lexer);
        while (!lexer.restOfLine().strip().equals(marker)) {
            if (lexer.atEnd()) {
                throw HclError.of(opening, "this heredoc is never closed: its marker must stand alone on a line");
            }
            line(template);
        }
        lexer.advance(lexer.restOfLine().length());
        if (indented) {
            template.removeIndent();
        }
        return template.build(lexer.spanFrom(start));
    }

    private void line(StringTemplateBuilder template) {
        while (!lexer.atEnd() && !lexer.nextIs("\n")) {
            readNext(template);
        }
        lexer.advance(1);
        template.append('\n');
        template.endLiteral();
    }

    private void readNext(StringTemplateBuilder template) {
        char c = lexer.peek(0);
        boolean special = (c == '$' || c == '%') && lexer.dialect != HclDialect.HCL1;
        if (special && lexer.peek(1) == '{') {
            SourceSpan opening = lexer.spanOf(lexer.position(), 2);
            ShellSyntax.refuseIfReadAsComment(opening);
            try {
                lexer.nested(true, () -> sequence(template));
            } catch (HclError e) {
                throw ShellSyntax.explainSyntaxError(opening, e);
            }
            return;
        }
        boolean doubled = special && lexer.peek(1) == c && lexer.peek(2) == '{';
        template.append(c);
        lexer.advance(doubled ? 2 : 1);
    }

    /** One interpolation or directive, with its strip markers. */
    private TemplatePart sequence(StringTemplateBuilder template) {
        int start = lexer.position();
        boolean directive = lexer.nextIs("%");
        boolean stripsBefore = lexer.peek(2) == '~';
        lexer.advance(stripsBefore ? 3 : 2);
        Function<SourceSpan, TemplatePart> body = directive ? directive(start) : interpolation();
        boolean stripsAfter = lexer.accept("~}");
        if (!stripsAfter) {
            lexer.expect("}", "\"}\" (" + ESCAPE_HINT + ")");
        }
        TemplatePart piece = body.apply(lexer.spanFrom(start));
        template.add(piece, stripsBefore, stripsAfter);
        return piece;
    }

    private Function<SourceSpan, TemplatePart> interpolation() {
        if (!lexer.seesIdentifier() && !lexer.seesDigit(0) && "\"([{-!<".indexOf(lexer.peek(0)) < 0) {
            throw lexer.unexpected("an expression (" + ESCAPE_HINT + ")");
        }
        HclExpression inner = expressions.expression();
        return span -> new TemplatePart.InterpolationPart(span, inner);
    }

    private Function<SourceSpan, TemplatePart> directive(int start) {
        if (lexer.acceptKeyword("if")) {
            HclExpression condition = expressions.expression();
            return span -> new TemplatePart.IfDirective(span, condition);
        }
        if (lexer.acceptKeyword("for")) {
            HclExpression.Loop loop = expressions.loop();
            return span -> new TemplatePart.ForDirective(span, loop);
        }
        for (String keyword : List.of("else", "endif", "endfor")) {
            if (lexer.acceptKeyword(keyword)) {
                return span -> new TemplatePart.ClosingDirective(span, keyword);
            }
        }
        throw HclError.of(lexer.spanOf(start, 2), "a directive is if, else, endif, for or endfor; " + ESCAPE_HINT);
    }

    /** Reads a backslash escape, and returns the code point that it stands for. */
    private int escape() {
        int start = lexer.position();
        char selector = lexer.peek(1);
        lexer.advance(2);
        int simple = (lexer.dialect == HclDialect.JSON ? "nrt\"\\/bf" : "nrt\"\\").indexOf(selector);
        if (simple >= 0) {
            return "\n\r\t\"\\/\b\f".charAt(simple);
        }
        if (selector != 'u' && selector != 'U') {
            throw HclError.of(
                    lexer.spanOf(start, 2),
                    "this is not an escape sequence; for a backslash write \\\\, and " + ESCAPE_HINT);
        }
        int digits = selector == 'u' ? 4 : 8;
        long point = 0;
        for (int at = 0; at < digits && point >= 0; at++) {
            point = HexFormat.isHexDigit(lexer.peek(at)) ? point * 16 + HexFormat.fromHexDigit(lexer.peek(at)) : -1;
        }
        boolean surrogate = point >= Character.MIN_SURROGATE && point <= Character.MAX_SURROGATE;
        if (point < 0 || point > Character.MAX_CODE_POINT || (surrogate && lexer.dialect != HclDialect.JSON)) {
            throw HclError.of(
                    lexer.spanOf(start, 2), "this escape needs the " + digits + " hex digits of a Unicode character");
        }
        lexer.advance(digits);
        return (int) point;
    }
}
