(** Arithmetic, staircases, near products and medians of thin functions are thin. *)

From Coq Require Import Reals List Lra Lia.
From Lemmaformer Require Import Model Sums RealFacts Blocks Gadgets TernaryLayers Thin.
Open Scope R_scope.

(** * A staircase with long steps *)

(** It has N steps of length 3 B, each of which ends in a ramp of length 1. *)
Definition stairs (N B : nat) (z : R) : R :=
  Sum N (fun j => Rmax (z - 3 * (INR B * (INR j + 1)) + 1) 0
    - Rmax (z - 3 * (INR B * (INR j + 1))) 0).

Lemma stairs_value N B z m : (1 <= B)%nat -> (m / B <= N)%nat ->
  3 * INR m <= z <= 3 * INR m + 2 -> stairs N B z = INR (m / B).
Proof.
  intros HB HN Hz. rewrite <- (Rmult_1_r (INR _)), <- Sum_const, <- (Sum_triangle N) by easy.
  apply Sum_ext. intros j _. rewrite <- S_INR, <- mult_INR. unfold triangle.
  pose proof (Nat.mul_div_le m B ltac:(lia)). pose proof (Nat.mul_succ_div_gt m B ltac:(lia)).
  index_cases.
  - assert (B * S j <= m)%nat as Passed%le_INR by nia. rewrite !Rmax_left; lra.
  - assert (S m <= B * S j)%nat as Before%le_INR by nia. rewrite S_INR in Before.
    rewrite !Rmax_right; lra.
Qed.

(** * Picking one entry *)

(** Entry number v of y, if no entry exceeds B in size. All other neurons are switched off. *)
Definition pick (N B : nat) (y : vec) (v : R) : R :=
  Sum N (fun j => Rmax (y j + INR B - 2 * (INR B * Rabs (v - INR j))) 0) - INR B.

Lemma naturals_apart j k : j <> k -> 1 <= Rabs (INR k - INR j).
Proof. intros [H%le_INR | H%le_INR]%Nat.lt_gt_cases; rewrite S_INR in H; split_Rabs; lra. Qed.

Lemma pick_value N B y k : (k < N)%nat -> (forall j, (j < N)%nat -> Rabs (y j) <= INR B) ->
  pick N B y (INR k) = y k.
Proof.
  intros Hk Bounded. unfold pick. rewrite (Sum_single N k); [|easy|].
  - apply Bounded, Rabs_le_iff in Hk. replace (INR k - INR k) with 0 by ring.
    rewrite Rabs_R0, Rmax_left; lra.
  - intros j Hj%Bounded%Rabs_le_iff Apart%naturals_apart. apply Rmax_right. nra.
Qed.

(** * Closure *)

Section Arithmetic.
  Context {E : setting}.
  Implicit Types (G H : instance E -> point E -> vec).

  Lemma thin_opp G : thin G -> thin (fun i x k => - G i x k).
  Proof.
    intros HG. apply (thin_ext _ _ (thin_matrix (fun _ k j => eye k j * - (1)) G
                                      ltac:(auto with trit) HG)).
    intros i x k Hk. rewrite <- (Sum_eye _ k (fun j => - G i x j) Hk). apply Sum_ext. intros. ring.
  Qed.

  Lemma thin_minus G H : thin G -> thin H -> thin (fun i x k => G i x k - H i x k).
  Proof. intros HG HH. now apply thin_plus, thin_opp. Qed.

  Lemma thin_multiple p G : thin G -> thin (fun i x k => IZR (Zpos p) * G i x k).
  Proof.
    rewrite <- positive_nat_Z, <- INR_IZR_INZ. apply (thin_times (fun _ => _)), moderate_const.
  Qed.

  Lemma thin_fraction p G : thin G -> thin (fun i x k => / IZR (Zpos p) * G i x k).
  Proof.
    rewrite <- positive_nat_Z, <- INR_IZR_INZ.
    apply (thin_divide (fun _ => _)); [apply moderate_const | lia].
  Qed.

  Lemma thin_whole m : @thin E (fun _ _ _ => INR m).
  Proof.
    apply (thin_ext _ _ (thin_times _ _ (moderate_const m) (thin_trit 1 trit_1))). intros. ring.
  Qed.

  (** The vector 0, 1, 2, ... *)
  Lemma thin_index : @thin E (fun _ _ k => INR k).
  Proof.
    apply (thin_ext _ _ (thin_matrix (fun _ => triangle) _ (fun _ => trit_triangle)
                           (thin_trit 1 trit_1))).
    intros. rewrite Sum_triangle, Sum_const by lia. ring.
  Qed.

  Lemma thin_total G : thin G -> thin (fun i x _ => Sum (span i) (G i x)).
  Proof.
    intros HG. apply (thin_ext _ _ (thin_matrix (fun _ _ _ => 1) G (fun _ _ _ => trit_1) HG)).
    intros. rewrite Sum_scale. symmetry. apply Rmult_1_l.
  Qed.

  Lemma thin_abs G : thin G -> thin (fun i x k => Rabs (G i x k)).
  Proof.
    intros HG. apply (thin_ext _ _ (thin_minus _ _ (thin_multiple 2 _ (thin_relu _ HG)) HG)).
    intros. unfold Rmax. destruct Rle_dec; split_Rabs; lra.
  Qed.

  Lemma thin_max G H : thin G -> thin H -> thin (fun i x k => Rmax (G i x k) (H i x k)).
  Proof.
    intros HG HH. apply (thin_ext _ _ (thin_plus _ _ HH (thin_relu _ (thin_minus _ _ HG HH)))).
    intros. unfold Rmax. repeat destruct Rle_dec; lra.
  Qed.

  Lemma thin_min G H : thin G -> thin H -> thin (fun i x k => Rmin (G i x k) (H i x k)).
  Proof.
    intros HG HH. apply (thin_ext _ _ (thin_minus _ _ HG (thin_relu _ (thin_minus _ _ HG HH)))).
    intros. unfold Rmax, Rmin. repeat destruct Rle_dec; lra.
  Qed.

  Lemma thin_Sum m (G : nat -> instance E -> point E -> vec) :
    (forall l, (l < m)%nat -> thin (G l)) -> thin (fun i x k => Sum m (fun l => G l i x k)).
  Proof.
    induction m; intros Each; cbn [Sum]; [apply thin_trit, trit_0 | apply thin_plus; auto].
  Qed.

  (** A fixed number of numbers, as the entries of one vector. *)
  Lemma thin_entries m (g : nat -> instance E -> point E -> R) :
    (forall l, (l < m)%nat -> thin (fun i x _ => g l i x)) ->
    thin (fun i x k => Sum m (fun l => eye k l * g l i x)).
  Proof.
    intros Each. apply (thin_Sum m (fun l i x k => eye k l * g l i x)). intros l Hl.
    apply (thin_ext _ _ (thin_matrix (fun _ k j => eye k j * eye k l) _ ltac:(auto with trit)
                           (Each l Hl))).
    intros i x k Hk. rewrite <- (Sum_eye _ k (fun _ => eye k l * g l i x) Hk).
    apply Sum_ext. intros. ring.
  Qed.
End Arithmetic.

Create HintDb moderate.
#[export] Hint Resolve moderate_const moderate_base moderate_mult moderate_pow : moderate.

(** Take a formula apart, and leave the parts that are not known to be thin. *)
Ltac thin_formula :=
  repeat first [ assumption |
    lazymatch goal with
    | |- thin (fun _ _ _ => _ + _) => apply thin_plus
    | |- thin (fun _ _ _ => _ - _) => apply thin_minus
    | |- thin (fun _ _ _ => Rabs _) => apply thin_abs
    | |- thin (fun _ _ _ => Rmax _ _) => apply thin_max
    | |- thin (fun _ _ _ => Rmin _ _) => apply thin_min
    | |- thin (fun _ _ _ => IZR _ * _) => apply thin_multiple
    | |- thin (fun _ _ _ => / IZR _ * _) => apply thin_fraction
    | |- thin (fun _ _ _ => INR _ * _) => apply thin_times; [solve [auto with moderate] |]
    | |- thin (fun _ _ _ => / INR _ * _) => apply thin_divide; [solve [auto with moderate] | |]
    | |- thin (fun i _ _ => Sum (span i) _) => apply thin_total
    | |- thin (fun _ _ k => INR k) => apply thin_index
    | |- thin (fun _ _ _ => INR ?m) => apply (thin_whole m)
    | |- thin (fun _ _ _ => IZR _) => apply thin_trit; auto with trit
    end ].

Section Gadgets.
  Context {E : setting}.
  Implicit Types (g h : instance E -> point E -> R).
  Notation number g := (thin (fun i x _ => g i x)).

  Lemma thin_stairs B g : moderate B -> number g ->
    thin (fun i x _ => stairs (span i) (B i) (g i x)).
  Proof. intros HB Hg. unfold stairs. thin_formula. Qed.

  Lemma thin_pick B G g : thin G -> number g -> thin (fun i x _ => pick (span i) B (G i x) (g i x)).
  Proof. intros HG Hg. unfold pick. thin_formula. Qed.

  Lemma thin_ramps c g : (forall j, trit (c j)) -> number g ->
    thin (fun i x _ => ramps (span i) c INR (g i x)).
  Proof.
    intros Hc Hg. apply (thin_matrix (fun _ _ => c) (fun i x j => Rmax (g i x - INR j) 0)).
    - now intros i k.
    - thin_formula.
  Qed.

  Hypothesis span_moderate : moderate (@span E).

  Lemma thin_unit_square m : forall g, number g ->
    thin (fun i x _ => unit_square (span i) m (g i x)).
  Proof.
    induction m as [|m IH]; intros g Hg; cbn [unit_square]; [thin_formula|].
    assert (Line : forall c, (forall j, trit (c j)) -> thin (fun i x _ =>
              2 * ramps (span i) c INR (INR (span i) * g i x) - INR (span i) * g i x)).
    { intros c Hc. thin_formula. apply thin_ramps; thin_formula. }
    assert (Signs : forall j, trit ((-1) ^ j)).
    { induction j; [apply trit_1 | apply trit_mult; [now left | easy]]. }
    eapply thin_ext; [|intros; now rewrite <- mult_INR].
    apply thin_divide; [auto with moderate | intros i; pose proof (base_range i); nia |].
    apply thin_plus; [apply thin_minus | apply IH]; apply Line; auto with trit.
  Qed.

  Lemma thin_near_product m g h : number g -> number h ->
    thin (fun i x _ => near_product (span i) m (g i x) (h i x)).
  Proof. intros Hg Hh. apply thin_minus; apply thin_unit_square; thin_formula. Qed.
End Gadgets.
