(** Fractions that Coq computes with, and the real numbers that they stand for.

    Every check in this folder is a computation on fractions. The tactic [to_reals] turns
    the checks that passed into facts about real numbers. *)

From Coq Require Import QArith Qreals Qround Reals List Lra Lia Bool.
Import ListNotations.
Open Scope R_scope.

(** * Arithmetic in lowest terms *)

(** Most denominators are powers of two, and Coq multiplies by one fast only from the left. *)
Definition qadd (a b : Q) : Q :=
  if Pos.eqb (Qden a) (Qden b) then Qred (Qnum a + Qnum b # Qden a)
  else Qred (Zpos (Qden b) * Qnum a + Zpos (Qden a) * Qnum b # Qden a * Qden b).

Definition qsub (a b : Q) : Q := qadd a (- b).
Definition qmul (a b : Q) : Q := Qred (a * b).
Definition qhalf (a : Q) : Q := Qred (a * (1 # 2)).
Definition qmax (a b : Q) : Q := if Qle_bool a b then b else a.
Definition qmin (a b : Q) : Q := if Qle_bool a b then a else b.
Definition qabs (a : Q) : Q := qmax a (- a).
Definition is_zero (a : Q) : bool := match Qnum a with Z0 => true | _ => false end.
Definition is_one (a : Q) : bool := match a with 1 # 1 => true | _ => false end.

Lemma Q2R_whole z : Q2R (z # 1) = IZR z.
Proof. unfold Q2R; simpl; lra. Qed.

Lemma Q2R_red a : Q2R (Qred a) = Q2R a.
Proof. apply Qeq_eqR, Qred_correct. Qed.

Lemma Q2R_qadd a b : Q2R (qadd a b) = Q2R a + Q2R b.
Proof.
  rewrite <- Q2R_plus. unfold qadd, Qplus.
  destruct (Pos.eqb_spec (Qden a) (Qden b)) as [<-|_]; rewrite Q2R_red; apply Qeq_eqR;
    unfold Qeq; cbn [Qnum Qden]; lia.
Qed.

Lemma Q2R_qsub a b : Q2R (qsub a b) = Q2R a - Q2R b.
Proof. unfold qsub. now rewrite Q2R_qadd, Q2R_opp. Qed.

Lemma Q2R_qmul a b : Q2R (qmul a b) = Q2R a * Q2R b.
Proof. unfold qmul. now rewrite Q2R_red, Q2R_mult. Qed.

Lemma Q2R_qhalf a : Q2R (qhalf a) = Q2R a / 2.
Proof. unfold qhalf. rewrite Q2R_red, Q2R_mult. unfold Q2R at 2; simpl; lra. Qed.

Lemma at_most a b : Qle_bool a b = true -> Q2R a <= Q2R b.
Proof. intros H. now apply Qle_Rle, Qle_bool_iff. Qed.

Lemma not_at_most a b : Qle_bool a b = false -> Q2R b < Q2R a.
Proof. intros H. apply Qlt_Rlt, Qnot_le_lt. rewrite <- Qle_bool_iff. congruence. Qed.

Lemma equal_fractions a b : Qeq_bool a b = true -> Q2R a = Q2R b.
Proof. intros H. now apply Qeq_eqR, Qeq_bool_iff. Qed.

Lemma is_zero_true a : is_zero a = true -> Q2R a = 0.
Proof. destruct a as [[|p|p] d]; try discriminate. unfold Q2R; simpl; lra. Qed.

Lemma is_zero_false a : is_zero a = false -> Q2R a <> 0.
Proof.
  intros H E. assert (Z : (a == 0)%Q) by (apply eqR_Qeq; now rewrite Q2R_whole).
  destruct a as [[|p|p] d]; discriminate.
Qed.

Lemma is_one_true a : is_one a = true -> Q2R a = 1.
Proof. destruct a as [[|[p|p|]|p] [d|d|]]; try discriminate. intros _. apply Q2R_whole. Qed.

Lemma Q2R_inverse a : Q2R (/ a) = / Q2R a.
Proof.
  destruct (Qeq_dec a 0) as [E|E]; [|now apply Q2R_inv].
  rewrite (Qeq_eqR _ _ (Qinv_comp _ _ E)), (Qeq_eqR _ _ E).
  change (/ 0)%Q with 0%Q. now rewrite Q2R_whole, Rinv_0.
Qed.

(** Split into the cases of each maximum, minimum and absolute value. *)
Ltac by_cases :=
  unfold Rmax, Rmin, Rabs in *;
  repeat match goal with
  | |- context [Rle_dec ?a ?b] => destruct (Rle_dec a b)
  | |- context [Rcase_abs ?a] => destruct (Rcase_abs a)
  | H : context [Rle_dec ?a ?b] |- _ => destruct (Rle_dec a b)
  | H : context [Rcase_abs ?a] |- _ => destruct (Rcase_abs a)
  end.

Lemma Q2R_qmax a b : Q2R (qmax a b) = Rmax (Q2R a) (Q2R b).
Proof.
  unfold qmax. destruct Qle_bool eqn:E; [apply at_most in E|apply not_at_most in E]; by_cases; lra.
Qed.

Lemma Q2R_qmin a b : Q2R (qmin a b) = Rmin (Q2R a) (Q2R b).
Proof.
  unfold qmin. destruct Qle_bool eqn:E; [apply at_most in E|apply not_at_most in E]; by_cases; lra.
Qed.

Lemma Q2R_qabs a : Q2R (qabs a) = Rabs (Q2R a).
Proof. unfold qabs. rewrite Q2R_qmax, Q2R_opp. by_cases; lra. Qed.

#[export] Hint Rewrite Q2R_qadd Q2R_qsub Q2R_qmul Q2R_qhalf Q2R_qmax Q2R_qmin Q2R_qabs Q2R_red
  Q2R_minus Q2R_plus Q2R_mult Q2R_opp Q2R_inverse Q2R_whole : reals.

(** Take apart each conjunction of checks. *)
Ltac split_checks :=
  repeat match goal with
  | H : _ && _ = true |- _ => apply andb_prop in H; destruct H
  | H : negb _ = true |- _ => apply negb_true_iff in H
  end.

Ltac to_reals :=
  split_checks;
  repeat match goal with
  | H : Qle_bool _ _ = true |- _ => apply at_most in H; autorewrite with reals in H
  | H : Qle_bool _ _ = false |- _ => apply not_at_most in H; autorewrite with reals in H
  | H : Qeq_bool _ _ = true |- _ => apply equal_fractions in H; autorewrite with reals in H
  | H : is_zero _ = true |- _ => apply is_zero_true in H; autorewrite with reals in H
  | H : is_zero _ = false |- _ => apply is_zero_false in H; autorewrite with reals in H
  | H : is_one _ = true |- _ => apply is_one_true in H
  end;
  autorewrite with reals.

Fixpoint qpow (a : Q) (k : nat) : Q := match k with O => 1 | S m => a * qpow a m end.

Definition qpower (a : Q) (k : Z) : Q :=
  match k with
  | Z0 => 1 | Zpos p => qpow a (Pos.to_nat p) | Zneg p => / qpow a (Pos.to_nat p)
  end.

Lemma Q2R_qpower a k : Q2R (qpower a k) = powerRZ (Q2R a) k.
Proof.
  assert (P : forall m, Q2R (qpow a m) = Q2R a ^ m).
  { induction m as [|m IH]; cbn [qpow pow]; to_reals; congruence. }
  destruct k; cbn [qpower powerRZ]; to_reals; now rewrite ?P.
Qed.

(** * Rounding, which keeps the fractions short *)

Definition round_down (bits : positive) (a : Q) : Q :=
  let below := Z.log2 (Zpos (Qden a)) in
  if (below <=? 2 * Zpos bits)%Z then a else
  let shift := Z.max 0 (Zpos bits + below - Z.log2 (Z.abs (Qnum a))) in
  qmin a (Qred (Z.shiftl (Qnum a) shift / Zpos (Qden a) # Z.to_pos (Z.shiftl 1 shift))).

Definition round_up (bits : positive) (a : Q) : Q := - round_down bits (- a).

Lemma round_down_le bits a : Q2R (round_down bits a) <= Q2R a.
Proof. unfold round_down. destruct Z.leb; [lra|]. rewrite Q2R_qmin. apply Rmin_l. Qed.

Lemma round_up_ge bits a : Q2R a <= Q2R (round_up bits a).
Proof. unfold round_up. generalize (round_down_le bits (- a)). rewrite !Q2R_opp. lra. Qed.

(** * Closed intervals *)

Record span := Span { low : Q; high : Q }.

Definition within (s : span) (x : R) : Prop := Q2R (low s) <= x <= Q2R (high s).

Definition size (s : span) : Q := qmax (- low s) (high s).
Definition subset (s t : span) : bool := Qle_bool (low t) (low s) && Qle_bool (high s) (high t).
Definition meet (s t : span) : span := Span (qmax (low s) (low t)) (qmin (high s) (high t)).
Definition hull (s t : span) : span := Span (qmin (low s) (low t)) (qmax (high s) (high t)).
Definition widen (s : span) (e : Q) : span := Span (qsub (low s) e) (qadd (high s) e).
Definition lower_half (s : span) : span := Span (low s) (qhalf (low s + high s)).
Definition upper_half (s : span) : span := Span (qhalf (low s + high s)) (high s).

(** x is within e of y. *)
Definition close (x y e : R) : Prop := - e <= x - y <= e.

Lemma within_size s x : within s x -> - Q2R (size s) <= x <= Q2R (size s).
Proof. unfold within, size. to_reals. by_cases; lra. Qed.

Lemma within_subset s t x : subset s t = true -> within s x -> within t x.
Proof. unfold within, subset. intros H. to_reals. lra. Qed.

Lemma within_meet s t x : within s x -> within t x -> within (meet s t) x.
Proof. unfold within, meet; cbn [low high]. to_reals. by_cases; lra. Qed.

Lemma within_hull s t x : within s x \/ within t x -> within (hull s t) x.
Proof. unfold within, hull; cbn [low high]. to_reals. by_cases; lra. Qed.

Lemma within_widen s e x y : within s y -> close x y (Q2R e) -> within (widen s e) x.
Proof. unfold within, close, widen; cbn [low high]. to_reals. lra. Qed.

Lemma within_halves s x : within s x -> within (lower_half s) x \/ within (upper_half s) x.
Proof. unfold within, lower_half, upper_half; cbn [low high]. to_reals. lra. Qed.

Lemma close_scaled w x y e : close x y e -> close (w * x) (w * y) (Rabs w * e).
Proof. unfold close. by_cases; nra. Qed.

Lemma product_size a b x y : - a <= x <= a -> - b <= y <= b -> - (a * b) <= x * y <= a * b.
Proof. nra. Qed.

(** * Facts that a computation establishes

    A fact has [data], of which it claims [P], and the claim is proved if [passed] computes
    to [true]. A rule is a function from facts to a fact. So a file that applies rules can
    state nothing false, whatever program wrote it. *)

Record fact {A : Type} (P : A -> Prop) := Fact {
  data : A; passed : bool; sound : passed = true -> P data }.
Arguments Fact {A P}.
Arguments data {A P}.
Arguments passed {A P}.
Arguments sound {A P}.

Lemma all_sound {A} {P : A -> Prop} (l : list (fact P)) :
  forallb passed l = true -> Forall P (map data l).
Proof.
  induction l as [|f l IH]; cbn [forallb map]; intros H; constructor;
    apply andb_prop in H as [F L]; [exact (sound f F)|exact (IH L)].
Qed.
