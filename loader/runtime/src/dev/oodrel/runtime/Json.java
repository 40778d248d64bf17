package dev.oodrel.runtime;

/** One JSON value, written in ASCII. */
final class Json {

    private static final int LONGEST_TEXT = 2000;

    private final StringBuilder text = new StringBuilder();

    private Json() {}

    /** Values are texts, numbers, booleans, other objects, or lists of those. */
    static Json object(Object... namesAndValues) {
        Json json = new Json();
        json.text.append('{');
        for (int i = 0; i < namesAndValues.length; i += 2) {
            json.text.append(i == 0 ? "" : ",");
            json.add(namesAndValues[i]);
            json.text.append(':');
            json.add(namesAndValues[i + 1]);
        }
        json.text.append('}');
        return json;
    }

    private void add(Object value) {
        if (value instanceof String) {
            quote((String) value);
        } else if (value instanceof Iterable) {
            String separator = "";
            text.append('[');
            for (Object element : (Iterable<?>) value) {
                text.append(separator);
                add(element);
                separator = ",";
            }
            text.append(']');
        } else {
            text.append(value);
        }
    }

    private void quote(String value) {
        text.append('"');
        for (int i = 0; i < Math.min(value.length(), LONGEST_TEXT); i++) {
            char c = value.charAt(i);
            if (c < ' ' || c > '~' || c == '"' || c == '\\') {
                text.append("\\u").append(Integer.toHexString(0x10000 | c).substring(1));
            } else {
                text.append(c);
            }
        }
        text.append('"');
    }

    @Override
    public String toString() {
        return text.toString();
    }
}
