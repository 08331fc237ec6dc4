"""Everyday words for what someone or something is to a person: which mean the same, and which are broader."""

import re
from functools import cache
from typing import NamedTuple

# "Words for one role > its broader roles", with the usual word first. A role need not be here to be learnt.
_TABLES = {
    "person": """
        relative,family member; parent,folks > relative; child,kid,kiddo,baby,toddler,little one > relative
        mother,mum,mom,mam,mama,mummy,mommy,momma,ma > parent; father,dad,daddy,papa,pa,old man > parent
        son,boy,lad > child; daughter,girl,lass > child; sibling > relative; twin > sibling
        sister,sis > sibling; brother,bro > sibling; grandparent > relative; cousin > relative
        grandmother,grandma,granny,gran,nan,nana,grandmom > grandparent; aunt,auntie,aunty > relative
        grandfather,grandpa,grandad,granddad,gramps > grandparent; uncle > relative; niece > relative
        nephew > relative; grandchild,grandkid > relative; grandson > grandchild; granddaughter > grandchild
        stepmother,stepmum,stepmom > relative; stepfather,stepdad > relative; stepson > child
        stepdaughter > child; stepsister > sibling; stepbrother > sibling; in law > relative
        mother in law,mum in law,mom in law,mil > in law; father in law,dad in law > in law
        sister in law > in law; brother in law > in law; son in law > in law; daughter in law > in law
        godmother; godfather; godchild; godson > godchild; goddaughter > godchild; ex
        partner,other half,better half,significant other; spouse > partner; wife,missus,wifey > spouse
        husband,hubby > spouse; girlfriend,gf > partner; boyfriend,bf > partner; fiance,fiancee > partner
        friend,mate,buddy,pal; best friend,bestie,bff,best mate > friend; neighbour,neighbor
        roommate,flatmate,housemate,roomie; classmate; teammate,team mate > colleague; bandmate
        colleague,coworker,co worker,workmate; manager,boss,line manager,supervisor,team lead,foreman
        business partner; cofounder,co founder > business partner; assistant,pa; secretary; intern
        employee,direct report; apprentice; client,customer; mentor; mentee; adviser,advisor; ceo; cto
        landlord,landlady; tenant,lodger; doctor,gp,physician,doc,pcp; dentist; surgeon > doctor; nurse
        pediatrician,paediatrician > doctor; midwife; vet,veterinarian; physio,physiotherapist
        therapist,counsellor,counselor,psychologist,shrink; psychiatrist > doctor; carer,caregiver
        lawyer,solicitor,attorney; accountant,bookkeeper; agent; realtor,estate agent; editor; clerk
        teacher,tutor,instructor; professor,prof > teacher; student,pupil; coach,trainer; principal
        nanny,babysitter,childminder,sitter,au pair; cleaner,housekeeper; hairdresser,barber,stylist
        mechanic; plumber; electrician; builder,contractor; gardener; driver; dog walker; pastor,priest,vicar
    """,
    "pet": """
        pet,animal; dog,puppy,pup,doggo,doggy,pooch,mutt,hound > pet; cat,kitten,kitty > pet
        labrador,lab > dog; retriever > dog; terrier > dog; spaniel > dog; collie > dog; beagle > dog
        poodle > dog; pug > dog; bulldog > dog; husky > dog; corgi > dog; dachshund > dog; shepherd > dog
        greyhound > dog; whippet > dog; lurcher > dog; sheepdog > dog; chihuahua > dog; rottweiler > dog
        pitbull,pit bull,pit mix > dog; cockapoo > dog; labradoodle > dog; goldendoodle > dog; tabby > cat
        siamese > cat; maine coon > cat; ragdoll > cat; rabbit,bunny > pet; hamster > pet; guinea pig > pet
        bird > pet; parrot > bird; budgie,parakeet > bird; cockatiel > bird; horse,pony,mare,gelding > pet
        fish,goldfish,betta > pet; tortoise,turtle > pet; lizard,gecko,bearded dragon > pet; snake > pet
        ferret > pet; rat > pet; goat > pet; hen > pet
    """,
    "thing": """
        vehicle; car > vehicle; van,camper,campervan > vehicle; truck,pickup,lorry > vehicle
        bike,bicycle,motorbike,motorcycle > vehicle; boat,sailboat,yacht,dinghy,narrowboat; project
        company,business,startup,firm; band; house,cottage,cabin; flat,apartment
    """,
}
_IRREGULAR = {"children": "child", "grandchildren": "grandchild", "wives": "wife", "puppies": "puppy"}
_IRREGULAR |= {"babies": "baby", "buddies": "buddy", "bunnies": "bunny", "ponies": "pony", "bosses": "boss"}
_IRREGULAR |= {"kitties": "kitty", "huskies": "husky", "coaches": "coach", "exes": "ex"}
LONGEST = 3
FORMER = ("ex", "former")


class Role(NamedTuple):
    name: str
    sort: str = ""
    broader: str = ""


class Described(NamedTuple):
    """The role of "older sister" is sister, and its one qualifier "older"."""

    role: Role
    qualifiers: tuple[str, ...]


@cache
def known() -> dict[str, Role]:
    """By each of its words."""
    roles: dict[str, Role] = {}
    for sort, table in _TABLES.items():
        for entry in re.split(r"[;\n]", table.strip()):
            words, _, broader = entry.strip().partition(" > ")
            roles = dict.fromkeys(words.split(","), Role(words.split(",")[0], sort, broader)) | roles
    return roles


def words_of(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold().replace("é", "e"))


def singular(word: str) -> str:
    if word in _IRREGULAR or word in known():
        return _IRREGULAR.get(word, word)
    return word[:-1] if len(word) > 3 and re.search("[^isu]s$", word) else word


def role_named(words: list[str]) -> Role | None:
    return known().get(" ".join(map(singular, words)))


def described(relation: str) -> Described:
    words = words_of(relation) or [relation]
    for length in range(min(LONGEST, len(words)), 0, -1):
        if role := role_named(words[-length:]):
            return Described(role, tuple(words[:-length]))
    return Described(Role(singular(words[-1])), tuple(words[:-1]))


def lineage(role: Role) -> list[str]:
    """The role's name, and then ever broader ones."""
    return [role.name, *lineage(known()[role.broader])] if role.broader else [role.name]


@cache
def related_words(role: Role) -> list[str]:
    """Every word for this role, for a narrower one, and for the next broader one."""
    return [
        word for word, other in known().items() if role.name in lineage(other) or other.name == role.broader
    ]
