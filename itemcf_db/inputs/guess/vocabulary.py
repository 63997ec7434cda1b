"""What columns are usually called, and what their values look like."""

import re

from itemcf_db.spellings import NO, YES


def _ids(nouns: str, *also: str) -> list[str]:
    def spelt(*suffixes: str) -> list[str]:
        return [noun + suffix for suffix in suffixes for noun in nouns.split()]

    in_front = [f"id{noun}" for noun in nouns.split()]
    return [*spelt("id", "key", "uuid", "code", "no", "number"), *also, *in_front, *spelt("", "name")]


# Earlier names win: a file with both `rating` and `quantity` is rated by `rating`.
USER = _ids(
    "user customer client member account visitor reviewer reader buyer listener person profile student "
    "household shopper",
    "uid",
)
USER.insert(USER.index("customerid"), "customeruniqueid")  # beside this, the other is new with each order
_FIRST_NAME = USER.index("customername")  # two people may have one name, so logins come before those
_LOGINS = ["login", "buyerusername", "email", "customeremail", "buyeremail", "billingemail", "emailbilling"]
USER = [*USER[:_FIRST_NAME], *_LOGINS, *USER[_FIRST_NAME:], "distinctid", "userpseudoid"]
ITEM = _ids(
    "item product movie film book artist track song article game stock business video anime recipe course",
    *("sku", "lineitemsku", "variantsku", "isbn", "isbn13", "asin", "ean", "upc", "iid"),
)
ITEM += ["parentasin", "venueid", "contentid", "tconst"]
RATING = [
    *("rating", "ratings", "stars", "star", "starrating", "bookrating", "userrating", "overall", "score"),
    *("reviewscore", "myscore", "grade", "rate", "vote", "liked", "thumbs", "isrecommended", "votedup"),
    *("weight", "value", "prediction"),
]
RATING_OR_AMOUNT = ["weight", "value"]
RATING_OR_GOODS = ["rate", *RATING_OR_AMOUNT]  # in an order, these describe what was sold
TOTAL = ["plays", "playcount", "count", "listens", *RATING_OR_AMOUNT]
AMOUNT = [
    *("plays", "playcount", "listens", "quantity", "qty", "lineitemquantity", "itemquantity", "productqty", "orderqty"),
    *("productquantity", "qtyordered", "quantityordered", "quantitypurchased", "quantityrefund", "menge"),
    *("count", "units", "amount"),
]
KIND = [f"{noun}{suffix}" for suffix in ("type", "kind", "name", "") for noun in ("event", "interaction", "action")]
KIND += ["kind", "feedbacktype", "behaviortype", "behaviourtype", "behavior", "behaviour"]
MAYBE_KIND = ["type", "activity"]
# Beside the number of an order, a transaction is one of its lines or payments.
_ORDER_IDS = [name for name in _ids("basket order", "ordernum", "orderreference", "amazonorderid") if name != "order"]
BASKET = [
    name for name in (*_ORDER_IDS, *_ids("invoice transaction cart receipt"), "order") if not name.endswith("name")
]
EVENT_NAMES = {"kind": KIND, "amount": AMOUNT, "basket": BASKET}
TIME = [
    *("ratedat", "timestamp", "datetime", "date", "time", "ts", "unixreviewtime", "reviewdate", "ratingdate"),
    *("updatedat", "createdat", "orderedat", "orderdate", "invoicedate", "purchasedat", "happenedat", "eventtime"),
    *("created", "transactiondt", "saledate", "collectortstamp"),
]
ITEM_KEY = [*(name for name in ITEM if not name.endswith("name") and name != "stock"), "id", "code"]
TITLE = ["title", "booktitle", "movietitle", "lineitemname", "productname", "itemname", "name"]
TITLE += [*(name for name in ITEM if name.endswith("name")), "prodname", "primarytitle", "label", "description"]
TAGS = ["tags", "genres", "categories", "tag", "genre", "category", "class"]
TAGS += [f"{noun}{name}" for noun in ("product", "item") for name in ("tags", "category", "categoryname", "type")]
AVAILABLE = ["available", "instock", "active", "stock", "stockquantity", "stockcount", "unitsinstock", "inventory"]
AVAILABLE += ["availability", "isavailable", "isinstock", "stockstatus", "inventoryquantity", "variantinventoryqty"]
OF_THE_ORDER = {"name": "basketid", "tags": "ordertags"}  # what these mean beside Shopify's `Lineitem sku`

NEVER_RATINGS = r"(id|no|number|price|amount|total|cost|year|age|index|unnamed\d*)$"
NEVER_KINDS = r"status|state"  # an order's status changes, and is no event
ORDER_STATUS = r"(order|financial|payment)?status|orderstate"
ITEM_STATUS = r"(is)?(status|published|hidden|archived|discontinued|deleted|enabled|visible|productonline)"
LIKELY_IDS = r"(id|key|uuid|name)$|email"
# Enough to know a column of kinds by. The table event_kinds says what each one means.
KIND_WORD = (
    r"(?i)(add[ _-]?to[ _-]?|(page|item|product)[ _-]?|dis)?"
    r"(view|click|cart|purchase|buy|transaction|like|return|refund|play|watch|listen)(s|e?d)?|pv|fav"
)
LIKELY_RATINGS = r"^(?!.*(count|num|avg|average|mean)).*(rating|stars)"
NOT_OF_THE_EVENT = r"(?!.*(release|signup|birth|join|publi|expir|runtime))"
LIKELY_TIMES = rf"^{NOT_OF_THE_EVENT}.*(time|date|datum|fecha|at$|on$)"

NUMBER = r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?"
OPINION = rf"(?i){NUMBER}|\d+/\d+|{'|'.join(YES + NO)}"
TOTALS = "(?i:(grand |sub)?totals?:?|sum)"
GROUPING_SPACES = " \u00a0\u202f"
GROUPED_EPOCH = rf"\d{{1,3}}([,.{GROUPING_SPACES}]\d{{3}}){{3,4}}"
CLOCK = r"\d\d?:\d\d.*"
DATE_AND_CLOCK = r".*\d[ T]\d\d:\d\d:\d\d.*"
DATE = (
    rf"\d{{9,19}}(\.\d+)?|{GROUPED_EPOCH}|{DATE_AND_CLOCK}"
    r"|\d{1,4}[-/. ](\d{1,2}|[A-Za-z]{3,9})[-/. ]\d{2,4}.*"
    r"|(?i:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[A-Za-z]*[- ]\d{1,2},?[- ]\d\d.*"
)


def mostly(values: list[str], pattern: str) -> bool:
    return 2 * sum(bool(re.fullmatch(pattern, value.strip())) for value in values) > len(values)


def column_values(rows: list[list[str]], column: int) -> list[str]:
    return [row[column].strip() for row in rows if column < len(row) and row[column].strip()]


def surely_names_users(plain: str) -> bool:
    """In the header of a matrix, where an item could be called `reader` or `student`."""
    return plain == "user" or (plain in USER and plain.endswith("id"))


def plain_name(name: str) -> str:
    # `user_id:token` is how RecBole names a column.
    return re.sub(r":(token|float)(_seq)?$|[\W_]", "", name.casefold())
