(** Two kinds of fact about expressions on a box, and their rules: that two are [equal],
    and that one is [ranged] in an interval. Neither speaks of a network. *)

From Coq Require Import QArith Reals List Lra Lia Bool Program.Tactics.
From Lemmaformer Require Import Model Written Fractions Softmeans Expressions Algebra AlgebraSound.
From Lemmaformer Require Import Programs Enclosures TaylorModels.
Import ListNotations.
Open Scope R_scope.
#[local] Obligation Tactic := cbv beta zeta.

(** * Boxes *)

(** One token, or all of them. *)
Inductive scope := Token (t : nat) | Every.

Definition for_tokens (n : nat) (s : scope) (P : nat -> Prop) : Prop :=
  match s with Token t => P t | Every => forall t, (t < n)%nat -> P t end.

Record side := Side { side_feature : nat; side_scope : scope; side_span : span }.

(** A box, without the points at which one of the [denominators] vanishes. *)
Record region := Region { token_count : nat; sides : list side; denominators : list expr }.

Definition on_side (n : nat) (X : mat) (s : side) : Prop :=
  for_tokens n (side_scope s) (fun t =>
    literal (low (side_span s)) <= X (side_feature s) t <= literal (high (side_span s))).

Definition in_region (B : region) (X : mat) : Prop :=
  Forall (on_side (token_count B) X) (sides B) /\
  forall e t k, In e (denominators B) -> (t < token_count B)%nat -> (k < token_count B)%nat ->
  eval (token_count B) X e t k <> 0.

Definition bounds_entry (B : region) (i : nat) (s : span) (t : nat) : bool :=
  Nat.ltb t (token_count B) && existsb (fun a =>
    if Nat.eqb (side_feature a) i && match side_scope a with Token u => Nat.eqb u t
    | Every => true end
    then subset (side_span a) s else false) (sides B).

Lemma bounds_entry_within B X i s t : in_region B X -> bounds_entry B i s t = true ->
  within s (X i t).
Proof.
  intros [R _] [T%Nat.ltb_lt (a & A & E)%existsb_exists]%andb_prop.
  apply (proj1 (Forall_forall _ _) R) in A. destruct andb eqn:C in E; [|discriminate].
  apply andb_prop in C as [<-%Nat.eqb_eq C]. apply (within_subset _ _ _ E).
  unfold within. rewrite <- !literal_Q2R. unfold on_side in A.
  destruct (side_scope a); [now apply Nat.eqb_eq in C as <-|now apply A].
Qed.

Definition everywhere (B : region) (P : (expr -> R) -> Prop) : Prop :=
  forall X t k, in_region B X -> (t < token_count B)%nat -> (k < token_count B)%nat ->
  P (fun e => eval (token_count B) X e t k).

Definition are_equal B (d : expr * expr) := everywhere B (fun val => val (fst d) = val (snd d)).
Definition is_ranged B (d : expr * span) := everywhere B (fun val => within (snd d) (val (fst d))).

Notation equal B := (fact (are_equal B)).
Notation ranged B := (fact (is_ranged B)).
Notation subject f := (fst (data f)).
Notation object f := (snd (data f)).

(** Begin the proof of a rule: take its checks apart, and fix a point and two tokens. *)
Ltac at_a_point :=
  intros Checks X t k Region T K; split_checks; cbn [fst snd];
  repeat match goal with H : identical _ _ = true |- _ => apply identical_eq in H end.

(** What a fact that passed says at that point. *)
Ltac use f :=
  match goal with
  | P : passed f = true, R : in_region _ ?X, T : (?t < _)%nat, K :
    (?k < _)%nat |- context [eval _ ?X _ ?t ?k] =>
      generalize (sound f P X t k R T K); cbv beta
  end.

Fixpoint replaced (known : list (expr * expr)) (e : expr) : expr :=
  match find (fun d => identical e (fst d)) known with
  | Some d => snd d
  | None =>
      match e with
      | Leaf _ => e
      | Un f a => Un f (replaced known a)
      | Bin f a b => Bin f (replaced known a) (replaced known b)
      | Running a => Running (replaced known a)
      | Over r a => Over r (replaced known a)
      | Softmean s a => Softmean (replaced known s) (replaced known a)
      end
  end.

Lemma replaced_equal B known e : Forall (are_equal B) known -> are_equal B (replaced known e, e).
Proof.
  intros Known X. cbn [fst snd].
  induction e as [l|f a A|f a A b C|a A|r a A|a A b C]; intros t k R T K; cbn [replaced];
    (destruct find eqn:E;
     [apply find_some in E as [I%(proj1 (Forall_forall _ _) Known) ->%identical_eq]; symmetry;
       now apply I|]);
    cbn [eval]; rewrite ?A, ?C by assumption; trivial.
  - apply reduce_ext; [lia|auto].
  - apply softmean_ext; auto.
Qed.

Definition excludes_zero (s : span) : bool := negb (Qle_bool (low s) 0 && Qle_bool 0 (high s)).

Lemma excludes_zero_within s x : excludes_zero s = true -> within s x -> x <> 0.
Proof. unfold within. intros [H|H]%negb_true_iff%andb_false_iff; to_reals; lra. Qed.

(** The factors of what does not vanish do not vanish. *)
Definition nonzero_factors (n : nat) (l : list (expr * span)) : list expr :=
  flat_map (fun d => if excludes_zero (snd d)
    then map fst (filter (fun a =>
      negb (Z.eqb (snd a) 0)) (snd (factored (normal [] false n false (fst d)))))
    else []) l.

Lemma nonzero_factors_nonzero B l : Forall (is_ranged B) l ->
  everywhere B (fun val => forall a, In a (nonzero_factors (token_count B) l) -> val a <> 0).
Proof.
  intros L X t k R T K a (d & D & I)%in_flat_map. apply (proj1 (Forall_forall _ _) L) in D.
  destruct excludes_zero eqn:E; [|contradiction].
  apply excludes_zero_within with (2 := D X t k R T K) in E.
  rewrite <- (normal_value _ X [] false ltac:(auto) (fst d) false t k T K), <- factored_value in E.
  apply in_map_iff in I as ([b m] & <- & [I M]%filter_In). cbn [fst snd] in *.
  apply negb_true_iff in M. rewrite Z.eqb_neq in M.
  intros Z. apply E, Rmult_eq_0_compat_l. clear E. unfold product_value.
  induction (snd (factored _)) as [|x rest IH]; [contradiction|].
  destruct I as [E|I]; cbn [fold_right].
  - subst x. cbn [fst snd]. rewrite Z, (zero_powerRZ _ M). lra.
  - rewrite (IH I). lra.
Qed.

Definition range_by_halving (bits : positive) (parts : list (expr * span)) (e : expr) (goal : span)
    (axes : list nat) (budget : N) : option span :=
  match translate (map fst parts) e with
  | Some p => fst (halved bits 3 200 p goal axes budget (map snd parts))
  | None => None
  end.

Definition is_some {A} (o : option A) : bool := if o then true else false.
Definition or_nothing (o : option span) : span := match o with Some s => s | None => Span 0 0 end.

Section Rules.
  Variable B : region.
  Notation n := (token_count B).

  (** * Equalities *)

  (** Replace the [known] parts of a. The result must have the normal form of b. *)
  Program Definition algebra (expand : bool) (known : list (equal B)) (divisors : list (ranged B))
      (a b : expr) : equal B :=
    let form := normal (nonzero_factors n (map data divisors)) expand n false in
    Fact (a, b) (forallb passed known && forallb passed divisors
                 && identical (form (replaced (map data known) a)) (form b)) _.
  Next Obligation.
    intros expand known divisors a b.
    intros [[Known%all_sound Divisors%all_sound]%andb_prop E%identical_eq]%andb_prop X t k R T K.
    apply (f_equal (fun e => eval n X e t k)) in E.
    rewrite !(normal_value n X _ _ (fun t k => nonzero_factors_nonzero B _ Divisors X t k R)) in E
      by assumption.
    cbn [fst snd]. rewrite <- E. symmetry. now apply (replaced_equal B _ a Known).
  Qed.

  Program Definition flipped (p : equal B) : equal B := Fact (object p, subject p) (passed p) _.
  Next Obligation. intros p. at_a_point. use p. auto. Qed.

  Program Definition joined (p q : equal B) : equal B :=
    Fact (subject p, object q) (passed p && passed q && identical (object p) (subject q)) _.
  Next Obligation. intros p q. at_a_point. use p. use q. congruence. Qed.

  (** What lies in an interval of one point is that number. *)
  Program Definition pinned (r : ranged B) : equal B :=
    Fact (subject r, number (low (object r))) (passed r
      && Qle_bool (high (object r)) (low (object r))) _.
  Next Obligation. intros r. at_a_point. use r. unfold within. evaluate. to_reals. lra. Qed.

  (** * Ranges *)

  Program Definition own_range (i : nat) (s : span) : ranged B :=
    Fact (Leaf (Own i), s) (forallb (bounds_entry B i s) (seq 0 n)) _.
  Next Obligation.
    intros i s. at_a_point. apply (bounds_entry_within B _ _ _ _ Region).
    apply (proj1 (forallb_forall _ _) Checks), in_seq. lia.
  Qed.

  Program Definition entry_range (i u : nat) (s : span) : ranged B :=
    Fact (Leaf (Entry i u), s) (bounds_entry B i s u) _.
  Next Obligation. intros i u s. at_a_point.
  exact (bounds_entry_within B X i s u Region Checks). Qed.

  Program Definition position_range (u : nat) : ranged B :=
    Fact (Leaf (Position u), Span 0 1) true _.
  Next Obligation.
    intros u. at_a_point. unfold within. evaluate. unfold indicator. cbn [low high]. to_reals.
    destruct Nat.eqb; lra.
  Qed.

  Program Definition running_range (r : ranged B) : ranged B :=
    Fact (Running (subject r), object r) (passed r) _.
  Next Obligation. intros r. at_a_point. now apply (sound r Checks). Qed.

  (** Intervals, from the ranges of some parts of e. The box of those is halved along [axes]. *)
  Program Definition enclosed (bits : positive) (parts : list (ranged B)) (e : expr) (goal : span)
      (axes : list nat) (budget : N) : ranged B :=
    let found := range_by_halving bits (map data parts) e goal axes budget in
    Fact (e, or_nothing found) (forallb passed parts && is_some found) _.
  Next Obligation.
    intros bits parts e goal axes budget [Parts%all_sound F]%andb_prop X t k R T K.
    unfold range_by_halving in *. destruct translate as [p|] eqn:E; [|discriminate].
    cbn [fst snd]. rewrite <- (translate_result n X t k _ _ _ E).
    assert (Box : Forall2 within (map snd (map data parts))
      (map (fun a => eval n X a t k) (map fst (map data parts)))).
    { clear E F. induction Parts as [|d l D _L IH]; constructor; [now apply D|exact IH]. }
    apply (halved_encloses bits 3 p goal _ 200 axes budget) in Box.
    destruct (fst (halved _ _ _ _ _ _ _ _)); [exact Box|discriminate].
  Qed.

  Program Definition transferred (p : equal B) (r : ranged B) : ranged B :=
    Fact (subject p, object r) (passed p && passed r && identical (object p) (subject r)) _.
  Next Obligation. intros p r. at_a_point. use p. use r. congruence. Qed.

  Program Definition intersected (r s : ranged B) : ranged B :=
    Fact (subject r, meet (object r) (object s)) (passed r && passed s
      && identical (subject r) (subject s)) _.
  Next Obligation. intros r s. at_a_point. apply within_meet; [use r|use s]; congruence. Qed.

  (** A mean lies among its values, and so do the largest and the smallest. *)
  Program Definition mean_range (score : expr) (r : ranged B) : ranged B :=
    Fact (Softmean score (subject r), object r) (passed r) _.
  Next Obligation.
    intros score r. at_a_point. apply softmean_between; [lia|]. intros l L.
    now apply (sound r Checks).
  Qed.

  Program Definition greatest_range (r : ranged B) : ranged B :=
    Fact (Over Greatest (subject r), object r) (passed r) _.
  Next Obligation.
    intros r. at_a_point. evaluate.
    edestruct (token_max_attained n) as (l & L & ->); [lia|]. now apply (sound r Checks).
  Qed.

  (** By how much a can raise the maximum above b, given the range of a - b. *)
  Program Definition excess_range (a b : expr) (gap : ranged B) : ranged B :=
    Fact (Bin Sub (Bin Max a b) b, Span 0 (qmax 0 (high (object gap))))
      (passed gap && identical (subject gap) (Bin Sub a b)) _.
  Next Obligation.
    intros a b gap [P E%identical_eq]%andb_prop X t k R T K. generalize (sound gap P X t k R T K).
    cbn [fst snd]. rewrite E. unfold within. evaluate. cbn [low high]. to_reals.
    intros. by_cases; lra.
  Qed.
End Rules.
