"""The English word lists behind terms and entities. Words of other languages pass through them untouched."""

_STOP_WORDS = """
a about above after again all also am an and any are as at be because been before being below between both but by can
could did do does doing done down during each few for from further had has have having he her here hers herself him
himself his how i if in into is it its itself just me might more most must my myself no nor not of off on once only or
other our ours ourselves out over own same shall she should so some such than that the their theirs them themselves
then there these they this those through to too under until up us very was we were what when where which while who whom
whose why will with would you your yours yourself yourselves
"""

# Capitalised at the start of a sentence, these look like names.
_OPENERS = """
absolutely according actually add agreed ah aha almost along already alright although always amazing among another
answer anyone anything anyway anyways appreciate around ask avoid awesome aw aww back based besides best better born
btw bye call can't catch certainly change check cheers click come congrats congratulations consider continue cool
create currently cute dear definitely despite don't either enjoy ensure especially even eventually ever every everyone
everything exactly example excited fantastic feel feels finally find fine first fix follow fun get give glad go gonna
good gosh got gotta great guess ha haha hang happy hello help here's hey hi hmm hold honestly hope hopefully however
indeed instead interesting keep kind kinda know last lately later learn let let's life like lol look looks lot lots
love lovely luckily made make makes man many maybe means meanwhile moreover much nah need neither never next nice nobody
none nope note nothing now oh ok okay omg one oof ooh oops open otherwise people perfect perhaps please plus pretty
probably provide put read ready really recently remember right run sadly say second see seems send set several share
show since someone something sometimes soon sorry sounds speak start stay step still stop super sure take talk tell
thank thanks thankfully therefore things think third though three thus time today together tomorrow tonight took totally
true try two ugh unfortunately unless update upon use used usually verify wait wanna want way welcome well went whatever
whenever whether whoa wish within without woah wonderful woohoo wow write yay yea yeah yep yes yesterday yet yo yup
"""

_PARTICLES = "of the de del della di da du la le van von der bin bint mac ibn al"
_MONTHS = "january february march april may june july august september october november december"
_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"

# A stemmer only strips suffixes, so "When did she win?" would miss "I won".
_IRREGULAR = """
become:became begin:began,begun break:broke,broken bring:brought build:built buy:bought catch:caught child:children
choose:chose,chosen come:came deal:dealt dig:dug draw:drew,drawn dream:dreamt drink:drank,drunk drive:drove,driven
eat:ate,eaten fall:fell,fallen feed:fed feel:felt fight:fought find:found fly:flew,flown foot:feet
forget:forgot,forgotten freeze:froze,frozen get:got,gotten give:gave,given go:went,gone,goes grow:grew,grown hang:hung
hear:heard hide:hid,hidden hold:held keep:kept know:knew,known lead:led learn:learnt leave:left lend:lent lose:lost
make:made man:men mean:meant meet:met mouse:mice pay:paid person:people ride:rode,ridden run:ran say:said see:saw,seen
seek:sought sell:sold send:sent shoot:shot show:shown sing:sang,sung sit:sat sleep:slept speak:spoke,spoken spend:spent
stand:stood steal:stole,stolen swim:swam,swum take:took,taken teach:taught tell:told think:thought throw:threw,thrown
tooth:teeth understand:understood wake:woke,woken wear:wore,worn wife:wives win:won woman:women write:wrote,written
"""

STOP_WORDS = frozenset(_STOP_WORDS.split())
OPENERS = STOP_WORDS | frozenset(_OPENERS.split())
"""Ordinary words that often start a sentence."""
PARTICLES = frozenset(_PARTICLES.split())
"""They stand inside names."""
MONTHS = tuple(_MONTHS.split())
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
TENS = {word: 10 * number for number, word in enumerate(_TENS.split(), 2)}
NUMBERS = {word: number for number, word in enumerate(_SMALL.split())} | TENS

_ENTRIES = (entry.split(":") for entry in _IRREGULAR.split())
BASE_FORMS = {form: base for base, forms in _ENTRIES for form in forms.split(",")}
"""Each irregular form's dictionary word."""
