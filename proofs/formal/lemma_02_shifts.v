(** Lemma 2: three shifted votes close the strips.

    Of x - delta, x and x + delta at most one lies in a strip or outside [0, 1], and two good votes
    hold the median between them.

    Stated in statements/minimax/Lemma02.v. *)

From Coq Require Import Reals List Lra Lia Psatz Classical FunctionalExtensionality.
From Lemmaformer Require Import Model Sums RealFacts Blocks Tables lemma_01_median.
From Lemmaformer Require Export Lemma02.
Import ListNotations.
Open Scope R_scope.

(** * Step 1: at most one of three points is bad *)

Section Strips.
  Variables (K : nat) (delta : R).
  Hypotheses (some_cell : (1 <= K)%nat) (thin : 0 < delta <= 1 / (3 * INR K)).

  Definition good_point (x : R) : Prop := 0 <= x <= 1 /\ ~ in_inner_strip K delta x.

  (** A bad point is outside, or less than delta below an inner multiple of the side 1/K. *)
  Lemma bad_point x : ~ good_point x -> x < 0 \/ 1 < x \/
    exists k, 1 <= INR k <= INR K - 1 /\ INR k / INR K - delta <= x < INR k / INR K.
  Proof.
    intros H. destruct (Rlt_le_dec x 0); [auto|]. destruct (Rlt_le_dec 1 x); [auto|]. do 2 right.
    destruct (classic (in_inner_strip K delta x)) as [(k & [Hk%le_INR HK%le_INR] & Hx)|];
      [|now destruct H].
    exists k. rewrite (S_INR k) in HK. simpl in Hk.
    pose proof (inverse_in_unit _ (INR_ge_1 _ some_cell)). nra.
  Qed.

  Lemma one_of_two_is_good x y :
    - 2 * delta <= x <= 1 -> 0 <= y <= 1 + 2 * delta -> delta <= y - x <= 2 * delta ->
    good_point x \/ good_point y.
  Proof.
    intros Hx Hy Hgap. apply NNPP. intros [Bx%bad_point By%bad_point]%not_or_and.
    pose proof (INR_ge_1 _ some_cell).
    assert (3 * delta <= / INR K /\ INR K * / INR K = 1) as [? ?].
    { split; [|field; lra]. replace (/ INR K) with (3 * (1 / (3 * INR K))) by (field; lra). lra. }
    destruct Bx as [Bx|[Bx|(k & Hk & Bx)]], By as [By|[By|(l & Hl & By)]]; try nra.
    destruct (le_lt_dec l k) as [Hlk%le_INR|Hkl%le_INR]; [|rewrite S_INR in Hkl]; nra.
  Qed.
End Strips.

(** * Step 2: two good votes decide *)

Lemma middle_near a b c y r : let near v := Rabs (v - y) <= r in
  near a \/ near b -> near b \/ near c -> near a \/ near c -> near (middle_of a b c).
Proof.
  simpl. rewrite !Rabs_le_iff. unfold middle_of, Rmin, Rmax. repeat destruct Rle_dec; lra.
Qed.

(** * Step 3: one more axis costs one more omega *)

Lemma nudged_entry n i t X p q : (q < n)%nat ->
  nudged n i t X p q = if (p * n + q =? i)%nat then X p q + t else X p q.
Proof.
  intros Hq. unfold nudged, eye. destruct (Nat.eqb_spec (p * n + q) i) as [E|E].
  - rewrite <- (Nat.div_unique i n p q), <- (Nat.mod_unique i n p q), !Nat.eqb_refl by lia. ring.
  - pose proof (Nat.div_mod i n ltac:(lia)). index_cases; ring.
Qed.

Lemma entry_in_range d n i :
  (i < d * n)%nat -> (i / n < d /\ i mod n < n /\ i / n * n + i mod n = i)%nat.
Proof.
  intros Hi. assert (Hn : n <> O) by lia. pose proof (Nat.div_mod i n Hn).
  pose proof (Nat.mod_upper_bound i n Hn). nia.
Qed.

Lemma distance_nudged d n i t X : (i < d * n)%nat -> distance d n (nudged n i t X) X = Rabs t.
Proof.
  intros (Hp & Hq & _)%entry_in_range. unfold distance. rewrite <- sqrt_Rsqr_abs. f_equal.
  rewrite (Sum_single d (i / n)), (Sum_single n (i mod n)); trivial; intros.
  3: apply Sum_zero; intros.
  all: unfold nudged, eye, Rsqr; index_cases; ring.
Qed.

Section Induction.
  Variables (d n K : nat) (f g : mat -> R) (delta eps omega : R).
  Hypotheses (some_cell : (1 <= K)%nat) (thin : 0 < delta <= 1 / (3 * INR K)).
  Hypothesis modulus : forall X Y, in_cube d n X -> in_cube d n Y -> distance d n X Y <= delta ->
    Rabs (f X - f Y) <= omega.

  (** X is in the cube, and its entries from the number i on lie in no strip. *)
  Definition good_from (i : nat) (X : mat) : Prop :=
    in_cube d n X /\ forall p q, (p < d)%nat -> (q < n)%nat -> (i <= p * n + q)%nat ->
    ~ in_inner_strip K delta (X p q).

  Lemma nudged_good i t X : good_from (S i) X ->
    good_point K delta (X (i / n)%nat (i mod n)%nat + t) -> good_from i (nudged n i t X).
  Proof.
    intros [Hcube Hlater] [Hinside Hoff].
    split; intros p q Hp Hq; rewrite nudged_entry by easy; destruct (Nat.eqb_spec (p * n + q) i).
    1, 3: now rewrite <- (Nat.div_unique i n p q), <- (Nat.mod_unique i n p q) in * by lia.
    - auto.
    - intros Hi. apply Hlater; lia.
  Qed.

  Lemma one_more_axis i r : (i < d * n)%nat ->
    (forall X, good_from i X -> Rabs (shifted_vote n delta g i X - f X) <= r) ->
    forall X, good_from (S i) X -> Rabs (shifted_vote n delta g (S i) X - f X) <= r + omega.
  Proof.
    intros Hi IH X HX. destruct (entry_in_range d n i Hi) as (Hp & Hq & _).
    pose proof (proj1 HX _ _ Hp Hq) as Hx. set (x := X (i / n)%nat (i mod n)%nat) in *.
    assert (Vote : forall t, - delta <= t <= delta -> good_point K delta (x + t) ->
              Rabs (shifted_vote n delta g i (nudged n i t X) - f X) <= r + omega).
    { intros t Ht Hgood%(nudged_good i t X HX). specialize (IH _ Hgood).
      specialize (modulus _ _ (proj1 Hgood) (proj1 HX)). rewrite distance_nudged in modulus by easy.
      rewrite !Rabs_le_iff in *. lra. }
    cbn [shifted_vote]. unfold value. rewrite eval_median_block. cbn [vector nth].
    replace X with (nudged n i 0 X) at 2
      by (extensionality p; extensionality q; unfold nudged; ring).
    assert (Two : forall s t, - delta <= s <= 0 -> 0 <= t <= delta -> delta <= t - s ->
              good_point K delta (x + s) \/ good_point K delta (x + t))
      by (intros; apply one_of_two_is_good; trivial; lra).
    apply middle_near;
      [destruct (Two (- delta) 0) | destruct (Two 0 delta) | destruct (Two (- delta) delta)].
    all: try lra; (left + right); apply Vote; trivial; lra.
  Qed.
End Induction.

Theorem lemma_2_holds : lemma_2.
Proof.
  intros d n K f g delta eps omega HK Hdelta Hf Hg.
  assert (Voted : forall i, (i <= d * n)%nat -> forall X, good_from d n K delta i X ->
            Rabs (shifted_vote n delta g i X - f X) <= eps + INR i * omega).
  { induction i as [|i IH]; intros Hi.
    - intros X [Hcube Hoff]. simpl. rewrite Rmult_0_l, Rplus_0_r. auto using Nat.le_0_l.
    - replace (eps + INR (S i) * omega) with (eps + INR i * omega + omega) by (rewrite S_INR; ring).
      apply one_more_axis; auto using Nat.lt_le_incl. }
  intros X HX. apply Voted; [easy|]. split; [easy | nia].
Qed.
