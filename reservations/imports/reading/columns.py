"""The columns that an import reads, and what other systems call them."""

from collections.abc import Collection
from dataclasses import dataclass, field

from reservations.imports.options import spelling

# Other headers for each field. If a file has several, the first that is filled is read, its own name first.
_ALSO_CALLED = {
    "reference": "Book number|Confirmation code|Reservation Number|予約番号|Booking number|Booking reference|"
    "Booking ID|BookId|Ref|Reservation ID|Código de confirmación|Code de confirmation|Bestätigungs-Code|"
    "Codice di conferma|Código de confirmação|確認コード",
    "name": "Guest name(s)|Guest name|Full Name|Guest|宿泊者氏名|宿泊者名|氏名|名前|ゲスト名|ゲストの名前|"
    "Nombre del huésped|Nombre del viajero|Nom du voyageur|Name des Gastes|Nome dell'ospite|Nome do hóspede|"
    "Last name|Surname|Guest last name|Booked by|予約者氏名",
    "first_name": "Guest first name|Given name",
    "email": "Email address|Guest email|メールアドレス|メール",
    "phone": "Phone number|Telephone|Tel|Guest phone|Mobile|Contact|電話番号|連絡先|Contacto|Kontakt|"
    "Contatti|Contato",
    "check_in": "Check in Date|Arrival|Arrival date|Start date|FirstNight|チェックイン日|チェックイン|開始日|"
    "Fecha de inicio|Date de début|Startdatum|Data di inizio|Data de início",
    "check_out": "Check out Date|Departure|Departure date|End date|チェックアウト日|チェックアウト|終了日|"
    "Fecha de finalización|Date de fin|Enddatum|Data di fine|Data de término|Data de fim",
    "last_night": "",
    "nights": "# of nights|Duration (nights)|Number of nights|泊数|宿泊日数|Número de noches|# des nuits|"
    "Anzahl der Nächte|N. di notti|Nº de noites",
    "night_number": "泊目",
    "room_type": "Unit type|Listing|部屋タイプ名称|部屋タイプ|ユニットタイプ|リスティング|Anuncio|Annonce|"
    "Inserat|Annuncio",
    "room": "Room number|Room no|部屋番号",
    "rooms": "Number of rooms|室数|客室数",
    "adults": "# of adults|Adult|NumAdult|Number of adults|大人人数計|大人人数|大人の人数|大人|"
    "Número de adultos|N.º de adultos|# des adultes|Nombre d'adultes|Anzahl der Erwachsenen|N. di adulti",
    "children": "# of children|Child|NumChild|Number of children|子供人数計|子供人数|子どもの人数|子供|"
    "Número de niños|N.º de niños|# des enfants|Nombre d'enfants|Anzahl der Kinder|N. di bambini|"
    "Nº de crianças",
    "guests": "People|Persons|人数",
    "child_ages": "Children's age(s)",
    "menu": "Meal Plan|食事",
    "dinner_portions": "",
    "space_type": "",
    "cars": "",
    "total": "Grand Total|Total price|Price|Earnings|料金合計額|合計金額|料金|収入|Ganancias|Ingresos|"
    "Revenus|Einkünfte|Guadagni|Ganhos",
    "notes": "Note|Remarks|Comments|Guest comments|備考|備考1|備考2|メモ",
    "status": "Booking status|Reservation status|予約区分|ステータス|Estado|Statut|Stato",
    "allergies": "アレルギー",
    "currency": "",
    "paid": "Amount Paid",
    "extra_charges": "",
    "cancellation_fee": "Cancelation fee|キャンセル料",
    "language": "",
    "booked_on": "Booked|Booking date|Reservation Date|申込日|予約日|Reservada|Réservée|Gebucht|Prenotata",
    "room_state": "",
    "room_fixed": "",
    "dinner_details": "",
    "parking_details": "",
    "booking_check_in": "",
    "booking_check_out": "",
    "refusal": "",
}
FIELDS = tuple(_ALSO_CALLED)

_RANKED = [
    (name, alias) for name, more in _ALSO_CALLED.items() for alias in (name, *more.split("|")) if alias
]
_ALIASES = {spelling(alias): (name, rank) for rank, (name, alias) in enumerate(_RANKED)}


@dataclass(frozen=True)
class Layout:
    """The export format of a known booking system.

    Staff cannot fix what that system leaves out, so its files may lack a name or a number of adults.
    """

    name: str
    # A file with all the headers of any one of these sets has this layout.
    signatures: tuple[str, ...]
    own_meanings: dict[str, str] = field(default_factory=dict)


_LAYOUTS = (
    Layout("Booking.com", ("Book number|Check-in", "Unit type|Booked by", "予約番号|ユニットタイプ")),
    Layout(
        "Airbnb",
        (
            "Confirmation code|Listing",
            "Código de confirmación|Anuncio",
            "Code de confirmation|Annonce",
            "Bestätigungs-Code|Inserat",
            "Codice di conferma|Annuncio",
            "Código de confirmação|Anúncio",
            "確認コード|リスティング",
        ),
    ),
    Layout("Cloudbeds", ("Reservation Number|Check in Date",)),
    Layout("Beds24", ("FirstNight",), {"room": "room_type", "roomname": "room_type", "number": "reference"}),
    Layout("Neppan", ("予約番号|部屋タイプ名称",)),
)


def layout_of(spellings: Collection[str]) -> Layout | None:
    """Return the known layout that these headers belong to, if any."""
    for layout in _LAYOUTS:
        if any(
            all(spelling(title) in spellings for title in signature.split("|"))
            for signature in layout.signatures
        ):
            return layout
    return None


def meaning_of(spelt: str, layout: Layout | None) -> tuple[str, int] | None:
    """Return the field that a header stands for, and its rank among that field's names."""
    if layout and spelt in layout.own_meanings:
        return layout.own_meanings[spelt], len(_RANKED)
    return _ALIASES.get(spelt)
