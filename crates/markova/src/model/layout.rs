//! JSON laid out as a person would: a row of a matrix, or a small state, on one line.

use serde_json::Value;

const INDENT: &str = "  ";
/// An object in a list stays on one line if it is no longer than this.
const WIDTH: usize = 100;

/// The text of a file.
pub fn readable(value: &Value) -> String {
    text(value, 0, false) + "\n"
}

fn text(value: &Value, depth: usize, listed: bool) -> String {
    let nested = |item: &Value| item.is_array() || item.is_object();
    let (items, (open, close), may_join): (Vec<_>, _, _) = match value {
        Value::Array(items) => {
            let flat = !items.iter().any(nested) || (items.len() == 1 && items[0].is_array());
            (items.iter().map(|item| text(item, depth + 1, true)).collect(), ('[', ']'), flat)
        }
        Value::Object(fields) => {
            let field = |(name, item): (&String, _)| {
                format!("{}: {}", Value::from(&**name), text(item, depth + 1, false))
            };
            let fields: Vec<_> = fields.iter().map(field).collect();
            let short = fields.iter().map(|field| field.len() + 2).sum::<usize>() <= WIDTH;
            (fields, ('{', '}'), listed && short)
        }
        scalar => return scalar.to_string(),
    };
    if items.is_empty() || (may_join && !items.iter().any(|item| item.contains('\n'))) {
        return format!("{open}{}{close}", items.join(", "));
    }
    let margin = format!("\n{}", INDENT.repeat(depth));
    let separator = format!(",{margin}{INDENT}");
    format!("{open}{margin}{INDENT}{}{margin}{close}", items.join(&separator))
}
